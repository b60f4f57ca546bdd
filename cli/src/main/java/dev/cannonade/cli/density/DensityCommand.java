package dev.cannonade.cli.density;

import dev.cannonade.cli.job.Job;
import dev.cannonade.cli.job.JobOptions;
import dev.cannonade.cli.matrix.MatrixCommand;
import dev.cannonade.cli.matrix.MatrixFile;
import dev.cannonade.cli.output.Report;
import dev.cannonade.comm.context.RankContext;
import dev.cannonade.core.ConvergenceException;
import dev.cannonade.core.MemoryBudgetException;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.core.settings.Spelling;
import dev.cannonade.dense.DenseMatrix;
import dev.cannonade.dense.DenseOptions;
import dev.cannonade.dense.kernel.DenseKernels;
import dev.cannonade.io.FileFormat;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.functions.BandEdges;
import dev.cannonade.sparse.functions.DensityMethod;
import dev.cannonade.sparse.functions.DensityOptions;
import dev.cannonade.sparse.functions.DensityResult;
import dev.cannonade.sparse.functions.DensitySolver;
import dev.cannonade.sparse.functions.IterationOptions;
import dev.cannonade.sparse.functions.KPointDensities;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/// Finds density matrices.
@Command(
        name = "density",
        description = "Find the density matrix of an overlap and a Hamiltonian. With no input, of 64 water molecules.",
        footer = "%nExample: cannonade density --overlap S.mtx --hamiltonian H.mtx --occupied 512 --blocks 4,1,1")
public class DensityCommand extends MatrixCommand {
    @Mixin
    private final DensityInputs inputs = new DensityInputs();

    @Option(
            names = "--temperature",
            paramLabel = "KT",
            description = "The kT of the Fermi function, in the units of H. Default: 0.")
    private double temperature;

    @Option(
            names = "--method",
            paramLabel = "NAME",
            description = "The route: diagonalise, trs4, sp2 or chebyshev. Default: auto, the fastest.")
    private @Nullable String method;

    @Option(
            names = "--filter",
            paramLabel = "EPS",
            description =
                    "The threshold of the products, which sets the accuracy. A finer one is used where that needs it. Default: 1e-6.")
    private double filter = IterationOptions.DEFAULT.filter();

    @Option(
            names = "--cutoff",
            paramLabel = "SHARE",
            description =
                    "Drop the functions whose eigenvalue of S is under this share of the largest. Default: 1.8e-12.")
    private @Nullable Double cutoff;

    @Option(names = "--no-symmetry", description = "Store and compute both triangles of every matrix.")
    private boolean general;

    @Option(
            names = "--max-steps",
            paramLabel = "N",
            description = "The steps after which an iteration gives up. Default: 1000.")
    private int maxSteps = IterationOptions.DEFAULT.maxSteps();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description =
                    "Write the density matrix, as Matrix Market unless FILE ends in .npy, .npz or .cmat. Repeat it for each Hamiltonian.")
    private List<Path> outputs = new ArrayList<>();

    @Option(
            names = "--energy-weighted",
            paramLabel = "FILE",
            description = "Write the energy-weighted density, like --output.")
    private List<Path> energyWeighted = new ArrayList<>();

    @Option(names = "--reps", paramLabel = "R", description = "Solve R times, and report the best time. Default: 1.")
    private int repetitions = 1;

    @Override
    protected final void run(Job job) {
        JobOptions.atLeast("--reps", repetitions, 1);
        DensityOptions options = options(job);
        boolean mayDiagonalise =
                options.method() == DensityMethod.AUTO || options.method() == DensityMethod.DIAGONALISE;
        try (Scope background = new Scope()) {
            if (mayDiagonalise && job.context().size() == 1) {
                background.own(
                        DenseKernels.preload(RankContext.of(job.context()).hardware()));
            }
            run(job, options);
        }
    }

    private void run(Job job, DensityOptions options) {
        requireOnePerPoint("--output", outputs);
        requireOnePerPoint("--energy-weighted", energyWeighted);
        List<Path> files =
                Stream.concat(outputs.stream(), energyWeighted.stream()).toList();
        files.forEach(file -> job.checkMatrixOutput(file, isDense(file)));
        job.checkApart(files);
        DensityJob problem = inputs.load(job, general);
        BlockSparseMatrix h = problem.hamiltonians().getFirst();
        files.forEach(file -> job.checkFitsTable(file, h.rows(), h.cols(), h.elementType(), false));

        List<DensitySolver> solvers = new ArrayList<>();
        List<KPointDensities> outcome = new ArrayList<>();
        Runnable solve = () -> {
            job.progress().show("solving");
            problem.overlaps().forEach(s -> solvers.add(DensitySolver.of(s, options)));
            outcome.add(problem.solve(solvers));
        };
        Job.Cost cost = job.cost(solve);
        double seconds = cost.seconds();
        for (int run = 1; run < repetitions; run++) {
            outcome.removeFirst().close();
            solvers.forEach(DensitySolver::close);
            solvers.clear();
            seconds = Math.min(seconds, job.seconds(solve));
        }
        List<DensityResult> results = outcome.getFirst().results();
        int multiplies = solvers.stream().mapToInt(DensitySolver::multiplies).sum();
        long flops = solvers.stream().mapToLong(DensitySolver::flops).sum();
        examine(job, problem, results.getFirst(), options);

        for (int k = 0; k < results.size(); k++) {
            DensitySolver solver = solvers.get(problem.overlapOf(k));
            BlockSparseMatrix hamiltonian = problem.hamiltonians().get(k);
            if (!outputs.isEmpty()) {
                write(job, results.get(k).density(), outputs.get(k));
            }
            if (!energyWeighted.isEmpty()) {
                try (BlockSparseMatrix w = solver.energyWeightedDensity(hamiltonian, results.get(k))) {
                    write(job, w, energyWeighted.get(k));
                }
            }
        }
        report(job.report(), problem, outcome.getFirst(), bandEdges(job, problem, solvers, results));
        job.report().put("multiplies", multiplies);
        job.report().put("max_bytes_sent", cost.maxBytesSent());
        job.reportRate(seconds, flops, h.elementType());
    }

    private DensityOptions options(Job job) {
        DensityOptions options = DensityOptions.DEFAULT
                .withMethod(JobOptions.choice("--method", method, DensityMethod.AUTO))
                .withTemperature(temperature)
                .withIteration(IterationOptions.DEFAULT
                        .withFilter(filter)
                        .withMaxSteps(maxSteps)
                        .withSymmetry(!general)
                        .withListener(step -> job.progress().show(step.toString())));
        return cutoff == null ? options : options.withDependenceCutoff(cutoff);
    }

    private void requireOnePerPoint(String option, List<Path> files) {
        if (!files.isEmpty() && files.size() != inputs.count()) {
            throw new IllegalArgumentException("there are %s of %s and %s of --hamiltonian; give one file for each"
                    .formatted(files.size(), option, inputs.count()));
        }
    }

    private static boolean isDense(Path file) {
        return FileFormat.of(file) == FileFormat.NPY;
    }

    private static void write(Job job, BlockSparseMatrix matrix, Path file) {
        if (isDense(file)) {
            job.progress().show("writing " + file);
            try (DenseMatrix dense = matrix.toDense(DenseOptions.DEFAULT.withElementType(matrix.elementType()))) {
                dense.write(file);
            }
        } else {
            MatrixFile.write(job, matrix, file);
        }
    }

    /// Those of all points, or none if one cannot be found. The density matrices are good all the same.
    private static List<BandEdges> bandEdges(
            Job job, DensityJob problem, List<DensitySolver> solvers, List<DensityResult> results) {
        job.progress().show("finding the band edges");
        try {
            return IntStream.range(0, results.size())
                    .mapToObj(k -> solvers.get(problem.overlapOf(k))
                            .bandEdges(problem.hamiltonians().get(k), results.get(k)))
                    .toList();
        } catch (ConvergenceException | MemoryBudgetException e) {
            if (job.context().rank() == 0) {
                job.err().println("cannonade: homo and lumo are left out: " + e.getMessage());
            }
            return List.of();
        }
    }

    private static void report(Report report, DensityJob problem, KPointDensities all, List<BandEdges> edges) {
        List<DensityResult> results = all.results();
        DensityResult first = results.getFirst();
        report.put("n", first.density().rows());
        report.put("method", Spelling.choice(first.method()));
        report.put("reason", first.reason());
        report.put("band_energy", all.bandEnergy());
        report.put("entropy", all.entropy());
        report.put("free_energy", all.freeEnergy());
        report.put("chemical_potential", all.chemicalPotential());
        report.put(
                "homo", edges.stream().map(BandEdges::homo).max(Double::compare).filter(Double::isFinite));
        report.put(
                "lumo", edges.stream().map(BandEdges::lumo).min(Double::compare).filter(Double::isFinite));
        double trace = 0;
        for (int k = 0; k < results.size(); k++) {
            BlockSparseMatrix s = problem.overlaps().get(problem.overlapOf(k));
            trace += problem.weights().get(k)
                    * results.get(k).density().innerProduct(s).real();
        }
        report.put("trace_ps", trace);
        report.put("idempotency_error", largest(results, DensityResult::idempotencyError));
        report.put("error_estimate", all.errorEstimate());
        report.put("filter_used", first.filterUsed());
        report.put(
                "dropped_functions",
                results.stream().mapToInt(DensityResult::droppedFunctions).sum());
        report.put("occupancy", largest(results, result -> result.density().occupancy()));
    }

    private static double largest(List<DensityResult> results, ToDoubleFunction<DensityResult> figure) {
        return results.stream().mapToDouble(figure).max().orElseThrow();
    }

    /// Lets a benchmark add to the report, once the clock has stopped. Collective.
    protected void examine(Job job, DensityJob problem, DensityResult first, DensityOptions options) {}
}
