package dev.cannonade.sparse.block;

import dev.cannonade.comm.runtime.RankContext;
import dev.cannonade.core.MemoryBudgetException;
import dev.cannonade.sparse.block.operand.BlockFiles;
import dev.cannonade.sparse.block.operand.HostBlocks;
import dev.cannonade.sparse.block.operand.PendingBlocks;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.Layout;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/// Collects the blocks of a new matrix. Any thread of any rank may give any block; [#build] sends each to its
/// owner.
///
/// A block's final value is what was put plus all that was added. If several ranks put the same block, the owner's
/// counts, or else the lowest rank's. Only `build` is collective.
public final class BlockBuilder implements AutoCloseable {
    private final RankContext context;
    private final Layout layout;
    private final PendingBlocks pending;
    private boolean closed;

    /// Thrown by `build`, where all ranks can hear of it.
    private @Nullable MemoryBudgetException overflow;

    BlockBuilder(RankContext context, Layout layout) {
        this.context = context;
        this.layout = layout;
        pending = new PendingBlocks(context.hardware().hostMemory(), layout);
        context.adopt(this);
    }

    /// Whether this rank owns a block. A rank that gives only its own blocks sends nothing.
    public boolean owns(int blockRow, int blockCol) {
        checkBlock(blockRow, blockCol);
        return layout.owner(blockRow, blockCol) == context.rank();
    }

    /// Sets a block to `values`, column by column, in place of all that this rank has given for it.
    public void put(int blockRow, int blockCol, double[] values) {
        checkValues(blockRow, blockCol, values);
        feed(() -> pending.put(blockRow, blockCol, values));
    }

    /// Adds `values`, column by column, to a block.
    public void add(int blockRow, int blockCol, double[] values) {
        checkValues(blockRow, blockCol, values);
        feed(() -> pending.add(blockRow, blockCol, values));
    }

    /// Adds to one element. The rest of its block is zero unless it is given too.
    public void addElement(int row, int col, double value) {
        int rows = layout.rows().blocking().length();
        int cols = layout.cols().blocking().length();
        if (row < 0 || row >= rows || col < 0 || col >= cols) {
            throw new IllegalArgumentException(
                    "element (%d,%d) is outside a %d x %d matrix".formatted(row, col, rows, cols));
        }
        feed(() -> pending.addElement(row, col, value));
    }

    /// Makes the matrix, and closes this builder. Collective.
    public BlockSparseMatrix build() {
        try {
            return context.collective("build", operation -> {
                operation.check(this::requireSound, layout.signature());
                Blocks blocks = pending.assemble(operation, context.hardware());
                return new BlockSparseMatrix(context, layout, operation.scope().release(blocks));
            });
        } finally {
            close();
        }
    }

    /// Drops what was given. It is needed only if `build` is never called.
    @Override
    public void close() {
        context.cleanUp(() -> {
            closed = true;
            pending.close();
            context.forget(this);
        });
    }

    /// Adds the entries of a file. Collective.
    void addFile(Path file) {
        context.perform("read", operation -> {
            operation.check(this::requireSound, layout.signature());
            BlockFiles.read(operation, file, layout, pending);
        });
    }

    /// Adds the nonzeros of this rank's part of a matrix that is cut differently.
    void addAll(Layout source, Blocks blocks) {
        try (HostBlocks host = HostBlocks.download(context.hardware(), source, blocks)) {
            pending.addAll(host);
        }
    }

    private void feed(Runnable work) {
        context.cleanUp(() -> {
            requireOpen();
            try {
                if (overflow == null) {
                    work.run();
                }
            } catch (MemoryBudgetException e) {
                overflow = e;
                pending.close();
            }
        });
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the builder is closed; it builds one matrix only");
        }
    }

    private void requireSound() {
        requireOpen();
        if (overflow != null) {
            throw overflow;
        }
    }

    private void checkBlock(int blockRow, int blockCol) {
        int rows = layout.rows().blocking().count();
        int cols = layout.cols().blocking().count();
        if (blockRow < 0 || blockRow >= rows || blockCol < 0 || blockCol >= cols) {
            throw new IllegalArgumentException(
                    "block (%d,%d) is outside a matrix of %d x %d blocks".formatted(blockRow, blockCol, rows, cols));
        }
    }

    private void checkValues(int blockRow, int blockCol, double[] values) {
        checkBlock(blockRow, blockCol);
        layout.requireBlockLength(blockRow, blockCol, values.length);
    }
}
