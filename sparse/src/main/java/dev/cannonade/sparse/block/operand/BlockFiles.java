package dev.cannonade.sparse.block.operand;

import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.routing.DistributedFile;
import dev.cannonade.comm.runtime.RankContext;
import dev.cannonade.core.InvalidInputException;
import dev.cannonade.core.formats.EntryReader;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.Layout;
import java.nio.file.Path;
import java.util.function.IntBinaryOperator;

/// Reads and writes block-sparse matrices as files of single entries.
public final class BlockFiles {
    private BlockFiles() {}

    /// Adds the entries of `file` to the `pending` blocks of their owners. Collective.
    public static void read(Operation operation, Path file, Layout layout, PendingBlocks pending) {
        DistributedFile source = new DistributedFile(operation, file);
        EntryReader.Header header = source.header();
        Blocking rows = layout.rows().blocking();
        Blocking cols = layout.cols().blocking();
        operation.attempt(() -> {
            if (header.complex()) {
                throw new InvalidInputException(file + " holds complex numbers, but block-sparse matrices are real");
            }
            if (header.rows() != rows.length() || header.cols() != cols.length()) {
                throw new InvalidInputException("%s holds a %d x %d matrix, but the block sizes add up to %d x %d"
                        .formatted(file, header.rows(), header.cols(), rows.length(), cols.length()));
            }
        });
        IntBinaryOperator owner = layout.grid().size() == 1
                ? (_, _) -> 0
                : (row, col) -> layout.owner(rows.blockOf(row), cols.blockOf(col));
        source.scatter(owner, (row, col, value, _) -> pending.addElement(row, col, value));
    }

    /// Writes the nonzeros of a matrix. Collective.
    public static void write(RankContext context, Operation operation, Layout layout, Blocks blocks, Path file) {
        HostBlocks host =
                operation.obtain(() -> operation.scope().own(HostBlocks.download(context.hardware(), layout, blocks)));

        DistributedFile.write(
                operation,
                file,
                layout.rows().blocking().length(),
                layout.cols().blocking().length(),
                host.nonzeroCount(),
                host.nonzeros());
    }
}
