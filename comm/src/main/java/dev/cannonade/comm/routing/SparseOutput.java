package dev.cannonade.comm.routing;

import dev.cannonade.comm.Reduction;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.formats.Entries;
import dev.cannonade.core.formats.EntryReader;
import dev.cannonade.core.formats.FileFormat;
import dev.cannonade.core.formats.MatrixMarketWriter;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/// A rank's entries of a sparse matrix, on their way into a file.
///
/// @param count how many this rank has
/// @param entries gives a new source of them, which appends some and returns whether there may be others
/// @param rowStarts if the ranks hold ranges of rows in order, where each of this rank's rows starts among its
///     entries, and last their number
public record SparseOutput(
        int rows,
        int cols,
        ElementType type,
        long count,
        Supplier<Predicate<Entries>> entries,
        Optional<int[]> rowStarts) {
    /// Writes SciPy's `.npz` or Matrix Market, as the name says. Rank 0 writes, and takes the others' entries one rank
    /// at a time. Collective.
    public void write(Operation operation, Path file) {
        if (operation.obtain(() -> FileFormat.toWrite(file, false)) == FileFormat.NPZ) {
            new NpzWriter(operation, file, this).write();
            return;
        }
        EntryReader.Header header = new EntryReader.Header(rows, cols, type.isComplex());
        long total = operation.all().allReduce(count, Reduction.SUM);
        Optional<MatrixMarketWriter> writer =
                operation.obtain(() -> operation.all().rank() == 0
                        ? Optional.of(operation.scope().own(new MatrixMarketWriter(file, header, total)))
                        : Optional.empty());
        Predicate<Entries> next = entries.get();
        for (int turn = 0; turn < operation.all().size(); turn++) {
            boolean mine = turn == operation.all().rank();
            EntryRouting.route(
                    operation,
                    batch -> mine && next.test(batch),
                    (_, _) -> 0,
                    header.complex(),
                    (row, col, real, imaginary) -> writer.orElseThrow().write(row, col, real, imaginary));
        }
        operation.attempt(() -> writer.ifPresent(MatrixMarketWriter::commit));
    }
}
