package dev.cannonade.cli;

import dev.cannonade.comm.Reduction;
import dev.cannonade.comm.runtime.RankContext;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.block.Blocking;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/// Times the block-sparse product on random matrices.
@Command(
        name = "perf",
        description = "Time C = A B on random block-sparse matrices, with DBCSR's generator and checksums.",
        footer = "%nExample: cannonade perf --n 9200 --blocks 23 --occupancy 0.1")
final class PerfCommand extends JobCommand {
    @Option(names = "--n", required = true, paramLabel = "N", description = "Rows and columns.")
    private int order;

    @Option(names = "--blocks", required = true, paramLabel = "B", description = BlockSizes.HELP)
    private String blocks = "";

    @Option(
            names = "--occupancy",
            required = true,
            paramLabel = "F",
            description = "The share of the blocks of A and B that are present.")
    private double occupancy;

    @Option(
            names = "--reps",
            paramLabel = "R",
            description = "Timed repetitions, of which the best counts. Default: 5.")
    private int repetitions = 5;

    /// One product, from an empty C.
    private record Run(BlockSparseMatrix c, long flops, long bytesSent) {}

    @Override
    void run(Job job) {
        if (!(occupancy > 0 && occupancy <= 1)) {
            throw new IllegalArgumentException("--occupancy must be above 0 and at most 1, not " + occupancy);
        }
        JobOptions.atLeast("--reps", repetitions, 1);
        Blocking blocking = BlockSizes.parse(job, blocks).over(JobOptions.atLeast("--n", order, 1), "--n");
        RankContext context = RankContext.of(job.context());
        job.requireMemory(2.0 * Double.BYTES * occupancy * order * order);
        job.progress().show("making the matrices");
        BlockSparseMatrix a = PerfMatrices.random(context, blocking, blocking, 1 - occupancy, PerfMatrices.TAG_A);
        BlockSparseMatrix b = PerfMatrices.random(context, blocking, blocking, 1 - occupancy, PerfMatrices.TAG_B);

        List<Run> runs = new ArrayList<>();
        double seconds = job.bestSeconds(repetitions, () -> {
            runs.forEach(run -> run.c().close());
            runs.clear();
            BlockSparseMatrix c = BlockSparseMatrix.zero(context, blocking, blocking);
            return job.seconds(() -> {
                long before = context.bytesSent();
                runs.add(new Run(c, c.multiply(a, b), context.bytesSent() - before));
            });
        });

        Run last = runs.getFirst();
        job.progress().show("taking the checksums");
        PerfMatrices.Checksums checksums = PerfMatrices.checksums(last.c());
        job.reportRate(seconds, last.flops());
        job.report().put("flops", last.flops());
        job.report().put("checksum", checksums.plain());
        job.report().put("position_checksum", checksums.position());
        job.report().put("max_bytes_sent", context.allReduce(new long[] {last.bytesSent()}, Reduction.MAX)[0]);
    }
}
