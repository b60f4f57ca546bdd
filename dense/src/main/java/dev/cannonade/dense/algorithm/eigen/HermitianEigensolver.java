package dev.cannonade.dense.algorithm.eigen;

import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.comm.collective.ArrayKind;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.context.RankContext;
import dev.cannonade.core.ConvergenceException;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.index.Span;
import dev.cannonade.core.memory.Buffer;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.dense.algorithm.Measures;
import dev.cannonade.dense.algorithm.Triangles;
import dev.cannonade.dense.kernel.DenseKernels;
import dev.cannonade.dense.kernel.EigenKernels;
import dev.cannonade.dense.kernel.Measure;
import dev.cannonade.dense.kernel.Tile;
import dev.cannonade.dense.layout.Layout;
import dev.cannonade.dense.layout.LocalMatrix;
import dev.cannonade.dense.transfer.Move;
import dev.cannonade.dense.transfer.Staging;
import dev.cannonade.dense.transfer.Workspace;
import java.util.Arrays;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Solves `A x = w x` from the lower triangle of A.
public final class HermitianEigensolver {
    /// A matrix whose largest element is beyond two to this power, or its inverse, is scaled first.
    private static final int HARMLESS_EXPONENT = 16;

    private final RankContext context;
    private final Operation operation;
    private final LocalMatrix a;
    private final Span wanted;
    private final @Nullable LocalMatrix vectors;

    /// Prepares to find the `wanted` values, counted from the least. Any `vectors` have a column for each, are
    /// column-major, and share no memory with A.
    public HermitianEigensolver(
            RankContext context, Operation operation, LocalMatrix a, Span wanted, @Nullable LocalMatrix vectors) {
        this.context = context;
        this.operation = operation;
        this.a = a;
        this.wanted = wanted;
        this.vectors = vectors;
    }

    /// By LAPACK or cuSOLVER, in a context of one rank.
    public double[] byLibrary() {
        int n = a.rows();
        LocalMatrix copy = vectors != null && vectors.cols() == n ? vectors : reserve(a.layout());
        DenseKernels kernels = DenseKernels.of(context.hardware());
        kernels.copy(a.tile(), copy.tile());
        kernels.clearUpper(copy.tile());
        int exponent = normalise(copy);
        double[] values = operation.agreeOn(() -> {
            ElementType real = a.type().real();
            Buffer room = operation.scope().own(context.hardware().memory().allocate((long) n * real.bytes()));
            Tile found = Tile.packed(room.address(), n, 1, false, real);
            int info = vectors != null && vectors.cols() < n
                    ? kernels.eigenRange(copy.tile(), found, wanted.start(), vectors.tile())
                    : kernels.eigen(copy.tile(), found, vectors != null);
            if (info != 0) {
                throw notConverged();
            }
            return Staging.download(context.hardware(), found.rowRange(wanted.start(), wanted.end()));
        });
        return unscaled(values, exponent);
    }

    /// By a reduction in one stage, or in two. Collective.
    public double[] byReduction(boolean twoStages) {
        int n = a.rows();
        int block = twoStages ? EigenKernels.of(context.hardware()).bandWidth(a.type()) : OneStage.WIDTH;
        LocalMatrix copy = reserve(Layout.cyclic(n, n, block, ProcessGrid.squarest(context.size()), false));
        int exponent = context.timed("copy", () -> {
            Move.redistribute(context, operation, 1, a, 0, copy);
            Triangles.mirrorLower(context, operation, copy);
            return normalise(copy);
        });
        TridiagonalForm form = context.timed(
                "tridiagonalise",
                () -> twoStages
                        ? new TwoStages(context, operation, copy, vectors != null)
                        : new OneStage(context, operation, copy));
        return unscaled(solve(form), exponent);
    }

    private LocalMatrix reserve(Layout layout) {
        return operation.agreeOn(() -> LocalMatrix.aligned(
                operation.scope(), context.hardware().memory(), layout, context.rank(), false, a.type()));
    }

    /// Refuses what is not finite, and divides the matrix by two to the power that it returns.
    private int normalise(LocalMatrix copy) {
        double largest = new Measures(operation, context.hardware(), copy).largest(Measure.LARGEST);
        operation.agreeOn(() -> {
            if (!Double.isFinite(largest)) {
                throw new IllegalArgumentException("the eigensolver was given NaN or an infinity in a lower triangle");
            }
        });
        int exponent = largest == 0 ? 0 : Measure.exponent(largest);
        if (Math.abs(exponent) <= HARMLESS_EXPONENT) {
            return 0;
        }
        // The whole factor may be out of range.
        DenseKernels.of(context.hardware()).scale(copy.tile(), Math.scalb(1.0, -exponent / 2), 0);
        DenseKernels.of(context.hardware()).scale(copy.tile(), Math.scalb(1.0, exponent / 2 - exponent), 0);
        return exponent;
    }

    private double[] unscaled(double[] found, int exponent) {
        double[] values = DivideAndConquer.scaled(found, exponent);
        operation.agreeOn(() -> {
            if (!DoubleStream.of(found).allMatch(Double::isFinite)) {
                throw notConverged();
            }
            if (!DoubleStream.of(values).allMatch(Double::isFinite)) {
                throw new IllegalArgumentException("an eigenvalue is too large for a double; scale the matrix first");
            }
        });
        return values;
    }

    private static ConvergenceException notConverged() {
        return new ConvergenceException("the eigensolver did not converge");
    }

    double[] solve(TridiagonalForm form) {
        int n = a.rows();
        // Ranks with different processors may have rounded differently, and all must take the same decisions.
        double[] diagonal = operation.all().broadcast(ArrayKind.DOUBLES, form.diagonal(), 0);
        double[] offDiagonal = operation.all().broadcast(ArrayKind.DOUBLES, form.offDiagonal(), 0);
        Workspace work = Workspace.open(context, operation, 0, 0);
        Scope zMemory = operation.scope().own(new Scope());
        Scope memory = operation.scope().own(new Scope());
        TridiagonalVectors z = vectors == null
                ? null
                : operation.agreeOn(() -> {
                    TridiagonalVectors reserved = new TridiagonalVectors(
                            work, memory, zMemory, n, a.type().real());
                    work.memory().require(Workspace.withOverhead(16L * Double.BYTES * (n + 64)));
                    return reserved;
                });
        double[] values = context.timed(
                "divide and conquer", () -> DivideAndConquer.solve(work, diagonal, offDiagonal, a.type(), wanted, z));
        operation.agreeOn(() -> {
            if (!DoubleStream.of(values).allMatch(Double::isFinite)) {
                throw notConverged();
            }
        });
        int[] picked = Arrays.copyOfRange(Deflation.rising(values), wanted.start(), wanted.end());
        if (z != null && vectors != null) {
            LocalMatrix columns = z.pick(picked);
            memory.close();
            context.step("transform back", () -> form.transform(columns, zMemory, vectors));
        }
        return IntStream.of(picked).mapToDouble(col -> values[col]).toArray();
    }
}
