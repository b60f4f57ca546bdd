package dev.cannonade.dense.factor;

import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.runtime.RankContext;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.MemoryBudgetException;
import dev.cannonade.core.SingularMatrixException;
import dev.cannonade.core.memory.Buffer;
import dev.cannonade.core.memory.MemoryPool;
import dev.cannonade.core.settings.Spelling;
import dev.cannonade.dense.Dense;
import dev.cannonade.dense.DenseMatrix;
import dev.cannonade.dense.Triangle;
import dev.cannonade.dense.algorithm.LuFactoriser;
import dev.cannonade.dense.algorithm.Substitution;
import dev.cannonade.dense.kernel.Measure;
import dev.cannonade.dense.kernel.Tile;
import dev.cannonade.dense.matrix.Distributed;
import dev.cannonade.dense.matrix.Footprint;
import dev.cannonade.dense.matrix.GridMatrix;
import dev.cannonade.dense.storage.Layout;
import dev.cannonade.dense.storage.Measures;
import dev.cannonade.dense.storage.RowMoves;
import dev.cannonade.dense.storage.Share;
import dev.cannonade.dense.storage.Workplace;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.function.ToLongBiFunction;
import java.util.stream.DoubleStream;

/// The factorisation `P A = L U`, with partial pivoting.
public final class Lu implements AutoCloseable {
    private final DenseMatrix factors;
    private final int[] rowOrder;
    private final double[] pivots;
    private final boolean ownsFactors;

    private Lu(DenseMatrix factors, int[] rowOrder, double[] pivots, boolean ownsFactors) {
        this.factors = factors;
        this.rowOrder = rowOrder;
        this.pivots = pivots;
        this.ownsFactors = ownsFactors;
    }

    /// Factors a copy of `a`, with the default options. Collective.
    public static Lu factor(DenseMatrix a) {
        return factor(a, LuOptions.DEFAULT);
    }

    /// Factors a copy of `a`. Collective.
    ///
    /// @throws SingularMatrixException if a pivot is zero or not finite
    /// @throws MemoryBudgetException if the copy and the scratch do not fit, before either is allocated
    public static Lu factor(DenseMatrix a, LuOptions options) {
        Distributed.of(a)
                .perform("check LU", () -> Squares.requireSquare(a), operation -> requireRoom(operation, a, 2));
        return Squares.onCopy(a, true, copy -> factor(copy, options, true));
    }

    /// Overwrites `a` with its factors, even if it then proves singular. The caller still closes it. Rows are
    /// swapped faster in a row-major matrix, such as a transposed view. Collective.
    ///
    /// @throws SingularMatrixException if a pivot is zero or not finite
    public static Lu factorInPlace(DenseMatrix a, LuOptions options) {
        return factor(a, options, false);
    }

    /// Checks that `copies` of the matrix, one of which exists, fit with the scratch.
    private static void requireRoom(Operation operation, DenseMatrix a, int copies) {
        RankContext context = Distributed.of(a).context();
        ElementType type = a.elementType();
        ToLongBiFunction<Layout, Integer> need =
                (layout, rank) -> copies * MemoryPool.sizeClass(Footprint.bytes(layout, rank, true, type))
                        + Workplace.withOverhead(LuFactoriser.scratchBytes(layout, rank, type));
        Layout layout = GridMatrix.layout(context, a.rows(), a.rows(), a.options());
        long own = MemoryPool.sizeClass(Footprint.bytes(layout, context.rank(), true, type));
        Footprint.require(
                context,
                operation,
                "the LU of a " + a,
                need.applyAsLong(layout, context.rank()) - own,
                order -> need.applyAsLong(GridMatrix.layout(context, order, order, a.options()), 0),
                own);
    }

    private static Lu factor(DenseMatrix a, LuOptions options, boolean ownsFactors) {
        Distributed matrix = Distributed.of(a);
        double tolerance = options.pivotTolerance(a.rows(), a.elementType());
        // The verdict is thrown outside the operation, where it cannot be taken for one rank's failure.
        Supplier<Lu> verdict = matrix.compute(
                "LU",
                () -> Squares.requireSquare(a),
                operation -> {
                    requireRoom(operation, a, 1);
                    Measures measures = new Measures(operation, matrix.context().hardware(), matrix.share());
                    Tile tile = matrix.share().tile();
                    double[] colSizes =
                            tolerance == 0 ? new double[a.rows()] : measures.ofColumns(Measure.LARGEST, tile);
                    double[] rowSizes = tolerance == 0
                            ? colSizes
                            : measures.transposed().ofColumns(Measure.LARGEST, tile.transposed());
                    int[] order = LuFactoriser.factor(matrix.context(), operation, matrix.share());

                    double[] pivots = measures.diagonal();
                    return () -> {
                        Arrays.setAll(
                                pivots,
                                i -> checked(
                                        i,
                                        Double.isFinite(colSizes[i]) ? pivots[i] : colSizes[i],
                                        tolerance * Math.min(rowSizes[order[i]], colSizes[i])));
                        return new Lu(a, order, pivots, ownsFactors);
                    };
                },
                options);
        return verdict.get();
    }

    private static double checked(int index, double pivot, double noise) {
        if (!Double.isFinite(pivot)) {
            throw new SingularMatrixException(
                    "pivot %d of the LU is not finite: the matrix holds NaN or an infinity, or overflows"
                            .formatted(index),
                    index);
        }
        if (Math.abs(pivot) <= noise) {
            throw new SingularMatrixException(
                    pivot == 0
                            ? "the matrix is singular: pivot %d of its LU is 0".formatted(index)
                            : Spelling.format(
                                    "the matrix is singular to working precision: pivot %d of its LU is %.3g; LuOptions.withPivotTolerance(0) accepts that",
                                    index, pivot),
                    index);
        }
        return pivot;
    }

    /// The new matrix X with `A X = B`. Collective.
    public DenseMatrix solve(DenseMatrix b) {
        return Distributed.filled(b.copy(), this::solveInPlace);
    }

    /// Overwrites B with the X of `A X = B`. Collective.
    public void solveInPlace(Dense b) {
        Squares.solve("LU solve", factors, b, (operation, lu) -> {
            RankContext context = Distributed.of(b).context();
            Share x = Distributed.of(b).share();
            // Room for both solves is checked now, while B is still as it was.
            Workplace work = Workplace.open(
                    context,
                    operation,
                    Math.max(
                            RowMoves.scratchBytes(x.rows(), x.tile().cols()),
                            2 * Substitution.scratchBytes(context, lu, x)),
                    x.tile().span());
            try (Buffer room = work.memory()
                    .allocate(RowMoves.scratchBytes(x.rows(), x.tile().cols()))) {
                RowMoves.of(work, x, rowOrder, room).apply(0, x.tile().cols());
            }
            Substitution.solve(context, operation, lu, Triangle.UNIT_LOWER, x);
            Substitution.solve(context, operation, lu, Triangle.UPPER, x);
        });
    }

    /// A view of L under the diagonal, whose own diagonal is 1, and of U on and above it.
    public DenseMatrix factors() {
        return factors.view(0, 0, factors.rows(), factors.cols());
    }

    /// For each row of `L U`, the row of A that it equals.
    public int[] rowOrder() {
        return rowOrder.clone();
    }

    /// The natural logarithm of the absolute determinant. Not collective.
    public double logDeterminant() {
        return DoubleStream.of(pivots).map(pivot -> Math.log(Math.abs(pivot))).sum();
    }

    /// The sign of the determinant, 1 or -1. Not collective.
    public int determinantSign() {
        boolean negative = DoubleStream.of(pivots).filter(pivot -> pivot < 0).count() % 2 == 1;
        int[] order = rowOrder();
        for (int row = 0; row < order.length; row++) {
            while (order[row] != row) {
                int other = order[row];
                order[row] = order[other];
                order[other] = other;
                negative = !negative;
            }
        }
        return negative ? -1 : 1;
    }

    /// Frees the factors, unless they were made in place. Not collective.
    @Override
    public void close() {
        if (ownsFactors) {
            factors.close();
        }
    }
}
