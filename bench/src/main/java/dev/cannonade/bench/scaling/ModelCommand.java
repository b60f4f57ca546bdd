package dev.cannonade.bench.scaling;

import dev.cannonade.bench.suites.BlockShape;
import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.core.settings.Spelling;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/// Fits the model to products on this machine, checks it on others, and predicts a cluster of GPUs.
@Command(
        name = "model",
        showDefaultValues = true,
        description = "Fit the scaling model here, check it, and predict a product on 8 to 1024 GPUs.",
        footer = "%nExample: bench/run model --shape 23:0.1:230000 --gflops 24300 --link 50")
public final class ModelCommand implements Runnable {
    private static final int[] FITTED_RANKS = {2, 4, 9, 16};
    private static final int[] CHECKED_RANKS = {1, 2, 3, 6, 12, 36, 64};

    @Option(names = "--shape", description = "The product to predict: block sizes, occupancy and order.")
    private String shape = "23:0.1:230000";

    @Option(names = "--gflops", description = "What 'cannonade perf' gives for such blocks on one GPU.")
    private double gflops = 24300;

    @Option(names = "--memory", description = "A GPU's copy rate in GB/s, which is copy_gbs of 'cannonade jacobi'.")
    private double memory = 3000;

    @Option(names = "--link", description = "The GB/s that each GPU can send; see 'cannonade links'.")
    private double link = 50;

    @Option(names = "--latency", description = "Microseconds of a transfer without data.")
    private double latency = 20;

    @Option(names = "--tiny", description = "Fit at a size that only shows that it works.")
    private boolean tiny;

    @Override
    public void run() {
        BlockShape predicted = BlockShape.parse(shape);
        if (!(gflops > 0 && memory > 0 && link > 0 && latency >= 0)) {
            throw new IllegalArgumentException(
                    "--gflops, --memory and --link must be above 0, and --latency must not be below");
        }
        Model here = fit(BlockShape.parse(tiny ? "23:0.3:920" : "23:0.1:6900"));
        System.out.println(Spelling.format(
                "Fitted here: %.1f GFLOP/s a core, copies at %.1f GB/s, %.3f times the least bytes, %.0f ns of index work a block.",
                here.gflops(), here.memoryGbs(), here.byteFactor(), here.indexSeconds() * 1e9));
        check(here, BlockShape.parse(tiny ? "23:0.3:1150" : "23:0.12:8280"));
        predict(new Model(gflops, memory, link, latency / 1e6, here.byteFactor(), here.indexSeconds()), predicted);
    }

    private int repetitions() {
        return tiny ? 1 : 8;
    }

    private Model fit(BlockShape sample) {
        double factor = IntStream.of(FITTED_RANKS)
                .mapToObj(ranks -> Trial.of(sample, ranks, 1))
                .mapToDouble(trial -> trial.bytes() / Model.idealBytes(sample, trial.grid()))
                .average()
                .orElseThrow();
        Trial one = Trial.of(sample, 1, repetitions());
        // With many small blocks, the fixed costs of a product do not count as index work.
        BlockShape fine = tiny ? sample : BlockShape.parse("5:0.0002:150000");
        Trial two = Trial.of(fine, 2, 3 * repetitions());
        double copy = copyGbs();
        // Between thread ranks a message is one copy.
        return new Model(
                Model.flops(sample) / one.seconds() / 1e9,
                copy,
                copy / 2,
                0,
                factor,
                two.indexSeconds() / Model.panelBlocks(fine, two.grid()));
    }

    private double copyGbs() {
        byte[] from = new byte[tiny ? 1 << 20 : 1 << 27];
        byte[] to = from.clone();
        long best = Long.MAX_VALUE;
        for (int repetition = 0; repetition < repetitions(); repetition++) {
            long start = System.nanoTime();
            System.arraycopy(from, 0, to, 0, from.length);
            best = Math.min(best, System.nanoTime() - start);
        }
        return 2.0 * to.length / best;
    }

    /// Times mean something only while each rank has a core.
    private void check(Model model, BlockShape other) {
        System.out.println("\nChecked here on " + other
                + ":\n\n| ranks | MB sent | the model's | seconds | the model's |\n|---|---|---|---|---|");
        for (int ranks : tiny ? new int[] {1, 6} : CHECKED_RANKS) {
            boolean timed = ranks <= Runtime.getRuntime().availableProcessors();
            Trial trial = Trial.of(other, ranks, timed ? repetitions() : 1);
            System.out.println(Spelling.format(
                    "| %d | %.1f | %.1f | %s |",
                    ranks,
                    trial.bytes() / 1e6,
                    model.bytes(other, trial.grid()) / 1e6,
                    timed
                            ? Spelling.format(
                                    "%.3f | %.3f",
                                    trial.seconds(),
                                    model.times(other, trial.grid()).total())
                            : "|"));
        }
    }

    private static void predict(Model model, BlockShape shape) {
        System.out.println(
                "\nPredicted, not measured, for " + shape
                        + ":\n\n| GPUs | seconds | index | kernels | transfers | efficiency | bound by |\n|---|---|---|---|---|---|---|");
        double alone = model.times(shape, ProcessGrid.of(1, 1)).total();
        for (int gpus = 8; gpus <= 1024; gpus *= 2) {
            Model.Times times = model.times(shape, ProcessGrid.squarest(gpus));
            double longest = Math.max(times.index(), Math.max(times.kernels(), times.transfers()));
            System.out.println(Spelling.format(
                    "| %d | %.3f | %.3f | %.3f | %.3f | %.0f%% | %s |",
                    gpus,
                    times.total(),
                    times.index(),
                    times.kernels(),
                    times.transfers(),
                    100 * alone / gpus / times.total(),
                    longest == times.kernels() ? "kernels" : longest == times.transfers() ? "transfers" : "index"));
        }
    }
}
