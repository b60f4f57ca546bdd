package dev.cannonade.sparse.block.transfer;

import dev.cannonade.comm.Reduction;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.context.Frame;
import dev.cannonade.comm.context.RankContext;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.Distribution;
import dev.cannonade.sparse.block.MultiplyOptions;
import dev.cannonade.sparse.block.storage.BlockLayout;
import dev.cannonade.sparse.block.storage.Blocks;
import java.lang.invoke.MethodHandles;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// The inside of a [BlockSparseMatrix], for the CSR matrices and the matrix functions. A public method of the
/// matrix would show it to users too; so the matrix's class hands over its one implementation as it loads.
public abstract class BlockAccess {
    private static @Nullable BlockAccess instance;

    /// For the one implementation.
    protected BlockAccess() {}

    /// Takes the implementation.
    public static void provide(BlockAccess access) {
        instance = access;
    }

    /// The implementation.
    public static BlockAccess get() {
        try {
            MethodHandles.lookup().ensureInitialized(BlockSparseMatrix.class);
        } catch (IllegalAccessException e) {
            throw new LinkageError("a public class cannot be reached", e);
        }
        return Objects.requireNonNull(instance);
    }

    /// The frame of a matrix.
    public abstract Frame frame(BlockSparseMatrix matrix);

    /// The blocks of an open matrix.
    public abstract OrientedBlocks blocks(BlockSparseMatrix matrix);

    /// The layout of a general square matrix of doubles under a distribution.
    public abstract BlockLayout layout(RankContext context, Distribution distribution, Blocking blocking);

    /// The options of a graded product whose result is stored graded too. The verbs that take such a matrix are
    /// the products with these options, with vectors, and those that [BlockKernels] allows.
    public abstract MultiplyOptions storingGraded(MultiplyOptions options);

    /// Whether any rank has narrow blocks of a matrix. Collective.
    public final boolean isGraded(BlockSparseMatrix matrix) {
        return matrix.context().allReduce(blocks(matrix).blocks().isGraded() ? 1 : 0, Reduction.MAX) > 0;
    }

    /// A new graded matrix whose blocks differ from these by less than `eps`. Collective.
    public abstract BlockSparseMatrix narrowed(BlockSparseMatrix matrix, double eps);

    /// A new matrix with these values in wide blocks. Collective.
    public abstract BlockSparseMatrix widened(BlockSparseMatrix matrix);

    /// A new matrix of blocks that are in the operation's scope.
    public abstract BlockSparseMatrix matrix(
            RankContext context, Operation operation, BlockLayout layout, Blocks blocks);
}
