package dev.cannonade.sparse.functions.iteration;

import dev.cannonade.core.ConvergenceException;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.Symmetry;
import dev.cannonade.sparse.block.BlockOperand;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.block.MultiplyOptions;
import dev.cannonade.sparse.block.transfer.BlockAccess;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/// The matrices of one computation, which close with it unless they are kept, and its filtered products.
///
/// The products may be graded, and so may all that is made of them: see [BlockAccess#storingGraded].
public final class IterationScope implements AutoCloseable {
    private static final int STEADY_STEPS = 8;
    private static final int MANY_BLOCK_ROWS = 64;
    private static final double CORRECTION_FILTER = 1e-4;

    private final IterationSettings options;
    private final WorkingFilter filter;
    private final ProductCount count;
    private final Set<BlockSparseMatrix> open;

    private IterationScope(
            IterationSettings options, WorkingFilter filter, ProductCount count, Set<BlockSparseMatrix> open) {
        this.open = open;
        this.options = options;
        this.filter = filter;
        this.count = count;
    }

    /// A computation on matrices of this type, at the filter that was asked for.
    public static IterationScope start(IterationSettings options, ElementType type, ProductCount count) {
        return new IterationScope(options, WorkingFilter.of(options.filter(), type), count, new LinkedHashSet<>());
    }

    /// What the caller asked for.
    public IterationSettings options() {
        return options;
    }

    /// The filter of this attempt.
    public WorkingFilter filter() {
        return filter;
    }

    /// A part of this computation, whose matrices close with that part. It cannot drop this one's.
    public IterationScope part() {
        return part(filter);
    }

    /// The same, with another filter.
    public IterationScope part(WorkingFilter other) {
        return new IterationScope(options, other, count, new LinkedHashSet<>());
    }

    /// This computation with its filter times `factor`, for work whose errors matter less or more than others.
    /// With few blocks there is nothing to save, and the filter stays. The two share their matrices.
    public IterationScope weighted(double factor, BlockSparseMatrix like) {
        return isLarge(like) ? new IterationScope(options, filter.times(factor), count, open) : this;
    }

    /// Whether a matrix has enough blocks for its products to be worth saving on.
    public static boolean isLarge(BlockSparseMatrix matrix) {
        return matrix.rowBlocking().count() >= MANY_BLOCK_ROWS;
    }

    /// [WorkingFilter#untilAccurate], with a part of this computation for each attempt, which must keep what it
    /// returns.
    public <T> T untilAccurate(WorkingFilter first, Function<IterationScope, T> attempt) {
        return first.untilAccurate(next -> {
            try (IterationScope part = part(next)) {
                return attempt.apply(part);
            }
        });
    }

    /// Makes `matrix` close with this computation, and returns it.
    public BlockSparseMatrix own(BlockSparseMatrix matrix) {
        open.add(matrix);
        return matrix;
    }

    /// Lets `matrix` outlive this computation.
    public BlockSparseMatrix keep(BlockSparseMatrix matrix) {
        open.remove(matrix);
        return matrix;
    }

    /// Frees matrices early. One that belongs to someone else is left alone.
    public void drop(BlockSparseMatrix... matrices) {
        Stream.of(matrices).filter(open::remove).forEach(BlockSparseMatrix::close);
    }

    /// Drops `old` and `spent`, and returns `next`.
    public BlockSparseMatrix replace(BlockSparseMatrix old, BlockSparseMatrix next, BlockSparseMatrix... spent) {
        drop(old);
        drop(spent);
        return next;
    }

    /// How a Hermitian matrix of this one's type is stored.
    public Symmetry hermitian(BlockSparseMatrix like) {
        return options.symmetry() ? WorkingForm.hermitian(like.elementType()) : Symmetry.GENERAL;
    }

    /// `matrix` itself if it has this symmetry. Otherwise it is dropped for one that has.
    public BlockSparseMatrix storedAs(Symmetry symmetry, BlockSparseMatrix matrix) {
        return matrix.symmetry() == symmetry ? matrix : replace(matrix, own(matrix.withSymmetry(symmetry)));
    }

    /// A matrix with no blocks that is cut and dealt like `model`.
    public BlockSparseMatrix zeroLike(BlockSparseMatrix model, Symmetry symmetry) {
        return own(model.zeroLike(symmetry));
    }

    /// The filtered product of square matrices, which is known to have this symmetry.
    public BlockSparseMatrix product(BlockOperand a, BlockSparseMatrix b, Symmetry symmetry) {
        return multiplyAdd(zeroLike(b, symmetry), a, b, 0);
    }

    /// The same, for a product that is known to be Hermitian.
    public BlockSparseMatrix hermitianProduct(BlockSparseMatrix a, BlockOperand b) {
        return multiplyAdd(zeroLike(a, hermitian(a)), a, b, 0);
    }

    /// `c = a b + beta c`, filtered. Returns `c`.
    public BlockSparseMatrix multiplyAdd(BlockSparseMatrix c, BlockOperand a, BlockOperand b, double beta) {
        count.add(c.multiply(a, b, BlockAccess.get().storingGraded(filtered().withBeta(beta))));
        return c;
    }

    /// The same, where `a b` is a small correction. With few blocks it costs nothing to keep the terms that the
    /// filter would skip.
    public void correct(BlockSparseMatrix c, BlockOperand a, BlockOperand b, double beta) {
        if (isLarge(c)) {
            multiplyAdd(c, a, b, beta);
        } else {
            new IterationScope(options, filter.times(CORRECTION_FILTER), count, open).multiplyAdd(c, a, b, beta);
            c.filter(filter.value());
        }
    }

    /// The general product of matrices that are not graded, in which nothing is rounded.
    public BlockSparseMatrix plainProduct(BlockSparseMatrix a, BlockSparseMatrix b) {
        BlockSparseMatrix c = zeroLike(b, Symmetry.GENERAL);
        count.add(c.multiply(a, b, filtered()));
        return c;
    }

    private MultiplyOptions filtered() {
        return MultiplyOptions.DEFAULT.withFilter(filter.value()).withSymmetryCheck(false);
    }

    /// A matrix that is not graded, and so takes every verb, in the place of `matrix`.
    public BlockSparseMatrix plain(BlockSparseMatrix matrix) {
        return replace(matrix, own(BlockAccess.get().widened(matrix)));
    }

    /// A factor for products with `other`, in the place of `matrix`. It is graded, and so far smaller, if that is.
    public BlockSparseMatrix gradedLike(BlockSparseMatrix other, BlockSparseMatrix matrix) {
        return BlockAccess.get().isGraded(other)
                ? replace(matrix, own(BlockAccess.get().narrowed(matrix, filter.value())))
                : matrix;
    }

    /// The filtered product `z x z^H` of a Hermitian `x`, which is dropped on the way if it is `spent`.
    ///
    /// A large Z magnifies the errors of `z x`, but only along its few large directions. Mirroring one triangle
    /// would spread them over all directions, so a product that is not `byHalves` takes the mean of both triangles.
    public BlockSparseMatrix congruence(BlockOperand z, BlockSparseMatrix x, boolean spent, boolean byHalves) {
        BlockSparseMatrix half = product(z, x, Symmetry.GENERAL);
        if (spent) {
            drop(x);
        }
        BlockSparseMatrix whole = zeroLike(half, byHalves ? hermitian(half) : Symmetry.GENERAL);
        multiplyAdd(whole, half, z.adjoint(), 0);
        drop(half);
        return byHalves ? whole : hermitianPart(whole);
    }

    /// The mean of `matrix` and its adjoint, in its place.
    public BlockSparseMatrix hermitianPart(BlockSparseMatrix matrix) {
        return storedAs(hermitian(matrix), storedAs(WorkingForm.hermitian(matrix.elementType()), matrix));
    }

    /// An iterate after this step, in its place. The blocks on the diagonal of a matrix that is stored by halves
    /// are computed whole, and an iteration magnifies their asymmetry as it does a small eigenvalue, so every few
    /// steps that is taken out.
    public BlockSparseMatrix steadied(BlockSparseMatrix iterate, int step) {
        Symmetry symmetry = iterate.symmetry();
        return step % STEADY_STEPS == 0 ? storedAs(symmetry, storedAs(Symmetry.GENERAL, iterate)) : iterate;
    }

    /// The new matrix `a - b`.
    public BlockSparseMatrix difference(BlockSparseMatrix a, BlockOperand b) {
        BlockSparseMatrix difference = own(a.copy());
        difference.add(-1, b);
        return difference;
    }

    /// Tells the listener of a step. Collective.
    public Step record(String iteration, int number, double error, BlockSparseMatrix iterate) {
        Step step = new Step(iteration, number, error, iterate.occupancy());
        Collective.listen(iterate, () -> options.listener().accept(step));
        return step;
    }

    /// The error of an iteration that is out of steps.
    public static ConvergenceException gaveUp(String what, int steps, double error, String advice) {
        return new ConvergenceException(String.format(
                Locale.ROOT, "%s did not converge: its error is %.1e after %d steps; %s", what, error, steps, advice));
    }

    @Override
    public void close() {
        open.forEach(BlockSparseMatrix::close);
        open.clear();
    }
}
