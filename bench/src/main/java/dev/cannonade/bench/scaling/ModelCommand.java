package dev.cannonade.bench.scaling;

import dev.cannonade.cli.density.WaterBox;
import dev.cannonade.core.settings.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/// Fits the model to density solves on this machine, checks it on others, and predicts a cluster of GPUs.
@Command(
        name = "model",
        showDefaultValues = true,
        description = "Fit the scaling model here, check it, and predict a density solve of water on 8 to 1024 GPUs.",
        footer =
                "%nGive --n, --seconds, --multiplies and --occupancy as 'cannonade density --water 6' reports them on one GPU.")
public final class ModelCommand implements Runnable {
    /// Between thread ranks, a message is a copy.
    private static final Model.Network SHARED_MEMORY = new Model.Network(5, 2e-6);

    /// So weak that the density matrix keeps the pattern of H, which makes a trial cheap.
    private static final double COUPLING = 1e-4;

    @Option(names = "--n", description = "The order of a solve on one GPU.")
    private int order = 39_744;

    @Option(names = "--seconds", description = "Its time. The default is an H100's.")
    private double seconds = 2.2;

    @Option(names = "--multiplies", description = "Its products.")
    private int multiplies = 55;

    @Option(names = "--occupancy", description = "The occupancy of its density matrix.")
    private double occupancy = 0.53;

    @Option(names = "--element-bytes", description = "The mean size of an element: 8 in double, 2 in a narrow block.")
    private double elementBytes = 2.24;

    @Option(names = "--molecules", description = "The size of the problem for strong scaling.")
    private int molecules = 32_768;

    @Option(names = "--link", description = "The GB/s that each GPU can send; see 'cannonade links'.")
    private double link = 50;

    @Option(names = "--latency", description = "Microseconds of a round of messages, with its wait for the GPU.")
    private double latency = 20;

    @Option(names = "--tiny", description = "Fit at a size that only shows that it works.")
    private boolean tiny;

    @Override
    public void run() {
        if (!(order > 0
                && seconds > 0
                && multiplies > 0
                && molecules > 0
                && elementBytes > 0
                && link > 0
                && latency >= 0)) {
            throw new IllegalArgumentException(
                    "--n, --seconds, --multiplies, --molecules, --element-bytes and --link must be above 0, and --latency must not be below");
        }
        if (!(occupancy > 0 && occupancy <= 1)) {
            throw new IllegalArgumentException("--occupancy must be above 0 and at most 1, not " + occupancy);
        }
        Model model = fit();
        System.out.println(Spelling.format(
                "Fitted here: halos send %.2f times their estimate, and Cannon's schedule %.2f times; %.1f all-reduces a product.",
                model.haloFactor(), model.cannonFactor(), model.allReduces()));
        check(model, cube(tiny ? 7 : 16));

        double rows = (double) order / WaterBox.FUNCTIONS;
        double blockBytes = elementBytes * WaterBox.FUNCTIONS * WaterBox.FUNCTIONS;
        Solve water = new Solve(rows, blockBytes, occupancy * rows, multiplies, seconds / rows);
        predict(model, "strong scaling of " + molecules + " molecules", _ -> water.withRows(molecules));
        predict(model, "weak scaling at " + Math.round(rows) + " molecules a GPU", gpus -> water.withRows(rows * gpus));
    }

    private static Crystal cube(int edge) {
        return new Crystal(edge, edge, edge, COUPLING);
    }

    /// A small crystal in the balanced distribution takes Cannon's schedule, and a larger one in boxes halos.
    private Model fit() {
        List<Trial> trials = new ArrayList<>();
        for (int ranks : tiny ? new int[] {4} : new int[] {4, 9, 16}) {
            trials.add(Trial.of(cube(tiny ? 6 : 10), ranks, false, 1));
        }
        for (int ranks : tiny ? new int[] {4} : new int[] {4, 8, 12}) {
            trials.add(Trial.of(cube(tiny ? 8 : 14), ranks, true, 1));
        }
        return Model.fit(trials);
    }

    /// The model sees the solve on one rank alone. Times mean something only while each rank has a core.
    private void check(Model model, Crystal other) {
        System.out.println(
                "\nMeasured here on a crystal of " + other
                        + ":\n\n| ranks | schedule | MB sent | the model's | seconds | the model's |\n|---|---|---|---|---|---|");
        int repetitions = tiny ? 1 : 2;
        Solve solve = Trial.of(other, 1, false, repetitions).solve();
        for (int ranks : tiny ? new int[] {6} : new int[] {2, 6, 18}) {
            boolean timed = ranks <= Runtime.getRuntime().availableProcessors();
            for (boolean compact : tiny ? List.of(false) : List.of(false, true)) {
                Trial trial = Trial.of(other, ranks, compact, timed ? repetitions : 1);
                double predicted = model.seconds(solve, ranks, trial.byHalos(), SHARED_MEMORY);
                System.out.println(Spelling.format(
                        "| %d | %s | %.1f | %.1f | %s |",
                        ranks,
                        trial.byHalos() ? "halo" : "cannon",
                        trial.bytes() / 1e6,
                        model.bytes(solve, ranks, trial.byHalos()) / 1e6,
                        timed ? Spelling.format("%.2f | %.2f", trial.seconds(), predicted) : "|"));
            }
        }
    }

    private void predict(Model model, String title, IntFunction<Solve> problem) {
        System.out.println(
                "\nPredicted, not measured, for " + title
                        + ":\n\n| GPUs | seconds by halos | efficiency | seconds by Cannon's | efficiency |\n|---|---|---|---|---|");
        Model.Network network = new Model.Network(link, latency / 1e6);
        for (int gpus = 8; gpus <= 1024; gpus *= 2) {
            Solve solve = problem.apply(gpus);
            double halos = model.seconds(solve, gpus, true, network);
            double cannon = model.seconds(solve, gpus, false, network);
            double perfect = solve.perfectSeconds(gpus);
            System.out.println(Spelling.format(
                    "| %d | %.1f | %.1f%% | %.1f | %.1f%% |",
                    gpus, halos, 100 * perfect / halos, cannon, 100 * perfect / cannon));
        }
    }
}
