package dev.cannonade.sparse.block;

import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.context.Frame;
import dev.cannonade.comm.context.RankContext;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.sparse.block.multiply.Precision;
import dev.cannonade.sparse.block.storage.BlockLayout;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.transfer.BlockAccess;
import dev.cannonade.sparse.block.transfer.OrientedBlocks;
import java.util.function.Function;

/// The one [BlockAccess].
final class BlockInternals extends BlockAccess {
    @Override
    public Frame frame(BlockSparseMatrix matrix) {
        return matrix.stored().frame();
    }

    @Override
    public OrientedBlocks blocks(BlockSparseMatrix matrix) {
        return OperandChecks.operand(matrix);
    }

    @Override
    public BlockLayout layout(RankContext context, Distribution distribution, Blocking blocking) {
        return distribution.layout(context, blocking, blocking);
    }

    @Override
    public MultiplyOptions storingGraded(MultiplyOptions options) {
        return options.with(Precision.GRADED_STORAGE);
    }

    @Override
    public BlockSparseMatrix narrowed(BlockSparseMatrix matrix, double eps) {
        BlockMatrixState x = matrix.stored();
        return regraded(x, "narrow", scope -> x.algebra().narrowed(scope, x.blocks(), eps));
    }

    @Override
    public BlockSparseMatrix widened(BlockSparseMatrix matrix) {
        BlockMatrixState x = matrix.stored();
        return regraded(x, "widen", scope -> x.algebra().widened(scope, x.blocks()));
    }

    private static BlockSparseMatrix regraded(BlockMatrixState x, String name, Function<Scope, Blocks> copy) {
        return x.inspect(
                name,
                () -> {},
                operation -> x.result(operation, x.layout(), operation.defer(() -> copy.apply(operation.scope()))));
    }

    @Override
    public BlockSparseMatrix matrix(RankContext context, Operation operation, BlockLayout layout, Blocks blocks) {
        return new BlockSparseMatrix(
                new BlockMatrixState(context, layout, operation.scope().release(blocks)));
    }
}
