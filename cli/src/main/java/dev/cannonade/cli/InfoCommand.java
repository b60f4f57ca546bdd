package dev.cannonade.cli;

import dev.cannonade.comm.routing.DistributedFile;
import dev.cannonade.comm.runtime.RankContext;
import dev.cannonade.core.formats.EntryReader;
import dev.cannonade.core.formats.LongIndex;
import java.nio.file.Path;
import java.util.Arrays;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/// Describes a matrix file.
@Command(
        name = "info",
        description = "Describe a matrix file, or say what is wrong with it.",
        footer = "%nExample: cannonade info S.mtx.gz")
final class InfoCommand extends JobCommand {
    @Parameters(paramLabel = "FILE", description = MatrixFile.HELP)
    private Path file = Path.of("");

    @Override
    void run(Job job) {
        summarise(job, file);
    }

    /// Reports the summary of a file. Collective.
    static void summarise(Job job, Path file) {
        job.progress().show("reading " + file);
        Summary summary = new Summary();
        int ranks = job.context().size();
        EntryReader.Header header = RankContext.of(job.context()).collective("read", operation -> {
            operation.check(() -> {});
            DistributedFile source = new DistributedFile(operation, file);
            Distinct entries = new Distinct();
            source.scatter((row, _) -> row % ranks, entries::add);
            entries.addTo(summary);
            return source.header();
        });
        summary.report(job, header.rows(), header.cols());
    }

    /// Entries, with those at one position summed.
    private static final class Distinct {
        private final LongIndex positions = new LongIndex();
        private double[] real = new double[16];
        private double[] imaginary = new double[16];

        void add(int row, int col, double re, double im) {
            int entry = positions.add(LongIndex.pair(row, col));
            if (entry == real.length) {
                real = Arrays.copyOf(real, 2 * entry);
                imaginary = Arrays.copyOf(imaginary, 2 * entry);
            }
            real[entry] += re;
            imaginary[entry] += im;
        }

        void addTo(Summary summary) {
            for (int entry = 0; entry < positions.size(); entry++) {
                summary.add(
                        (int) (positions.key(entry) >> 32), (int) positions.key(entry), real[entry], imaginary[entry]);
            }
        }
    }
}
