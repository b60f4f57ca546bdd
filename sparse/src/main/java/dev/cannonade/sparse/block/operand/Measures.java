package dev.cannonade.sparse.block.operand;

import dev.cannonade.comm.Reduction;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.runtime.RankContext;
import dev.cannonade.core.Complex;
import dev.cannonade.core.Symmetry;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.kernel.BlockKernels;
import dev.cannonade.sparse.block.kernel.Elementwise;
import dev.cannonade.sparse.block.kernel.RowSum;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.Layout;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/// The numbers that describe a whole matrix, mirrored blocks included. Each is summed in a fixed order, and all are
/// collective.
public record Measures(RankContext context, Operation operation, Layout layout, Blocks blocks) {
    private BlockKernels kernels() {
        return BlockKernels.of(context.hardware());
    }

    /// The sum of the products of the elements of this matrix, or of its conjugate, and of `other`, which has the
    /// same layout and the given symmetry.
    public Complex dot(Blocks other, Symmetry symmetry, boolean conjugated) {
        if (!layout.type().isComplex()) {
            return Complex.of(dot(0, other, symmetry, 0));
        }
        int sign = conjugated ? -1 : 1;
        double real = dot(0, other, symmetry, 0) - sign * dot(1, other, symmetry, 1);
        return new Complex(
                real,
                conjugated && other.equals(blocks)
                        ? 0
                        : dot(0, other, symmetry, 1) + sign * dot(1, other, symmetry, 0));
    }

    private double dot(int plane, Blocks other, Symmetry symmetry, int otherPlane) {
        int mirrored = sign(layout.symmetry(), plane) * sign(symmetry, otherPlane);
        int[] diagonal = layout.isGeneral() ? new int[layout.shape().rows()] : layout.diagonalColumns();
        double mine = DoubleStream.of(operation.obtain(
                        () -> kernels().rowDots(blocks, plane, other, otherPlane, diagonal, 1 + mirrored)))
                .reduce(0, Double::sum);
        return operation.all().allReduce(new double[] {mine}, Reduction.SUM)[0];
    }

    private static int sign(Symmetry symmetry, int plane) {
        return plane == 0 ? symmetry.realSign() : symmetry.imaginarySign();
    }

    /// The largest absolute element.
    public double largest() {
        double mine = DoubleStream.of(operation.obtain(() -> kernels().rowMaxima(blocks)))
                .reduce(0, Math::max);
        return operation.all().allReduce(new double[] {mine}, Reduction.MAX)[0];
    }

    /// The sum of the diagonal.
    public Complex trace() {
        double[] local = localRows(blocks, RowSum.DIAGONAL, new double[0]);
        double[] sums = new double[2];
        for (int i = 0; i < local.length; i++) {
            sums[i % 2] += local[i];
        }
        operation.all().allReduce(sums, Reduction.SUM);
        return new Complex(sums[0], sums[1]);
    }

    private double[] localRows(Blocks of, RowSum kind, double[] vector) {
        return operation.obtain(() -> kernels()
                .rowSums(
                        of,
                        kind,
                        layout.rows().offsets(),
                        layout.cols().offsets(),
                        Elementwise.pairs(vector, layout.type().parts())));
    }

    /// A sum for every row. Sums of elements have the parts of their type, and sums of sizes are real.
    public double[] byRow(RowSum kind, double[] vector) {
        Blocks general = kind == RowSum.DIAGONAL
                ? blocks
                : new Operand(layout, blocks).viewIn(context, operation, layout.with(Symmetry.GENERAL));
        double[] local = localRows(general, kind, vector);
        int parts =
                kind == RowSum.DIAGONAL || kind == RowSum.TIMES ? layout.type().parts() : 1;
        double[] whole =
                new double[Math.multiplyExact(parts, layout.rows().blocking().length())];
        int[] offsets = layout.rows().offsets();
        for (int row = 0, at = 0; row < offsets.length; row++) {
            for (int i = 0; i < layout.rows().sizes()[row]; i++, at += 2) {
                System.arraycopy(local, at, whole, parts * (offsets[row] + i), parts);
            }
        }
        return operation.all().allReduce(whole, Reduction.SUM);
    }

    /// The share of the elements that can be stored which are.
    public double occupancy() {
        long stored = operation.all().allReduce(blocks.elements(), Reduction.SUM);
        Blocking rows = layout.rows().blocking();
        double all = (double) rows.length() * layout.cols().blocking().length();
        double diagonal = IntStream.range(0, layout.isGeneral() ? 0 : rows.count())
                .mapToDouble(row -> Math.pow(rows.size(row), 2))
                .sum();
        return stored == 0 ? 0 : stored / (layout.isGeneral() ? all : (all + diagonal) / 2);
    }
}
