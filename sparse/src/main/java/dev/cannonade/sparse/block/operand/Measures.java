package dev.cannonade.sparse.block.operand;

import dev.cannonade.comm.Reduction;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.sparse.block.kernel.BlockKernels;
import dev.cannonade.sparse.block.storage.Axis;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.Layout;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;

/// The numbers that describe a whole matrix. Each is summed in a fixed order, and all are collective.
public record Measures(Operation operation, BlockKernels kernels, Layout layout, Blocks blocks) {
    /// The sum of the products of the elements of this matrix and `other`, which has the same layout.
    public double dot(Blocks other) {
        return total(() -> kernels.rowDots(blocks, other));
    }

    /// The sum of the diagonal.
    public double trace() {
        return total(() -> kernels.diagonal(blocks, layout.diagonalColumns()));
    }

    /// The largest absolute element.
    public double largest() {
        double mine = DoubleStream.of(operation.obtain(() -> kernels.rowMaxima(blocks)))
                .reduce(0, Math::max);
        return operation.all().allReduce(new double[] {mine}, Reduction.MAX)[0];
    }

    /// The whole diagonal.
    public double[] diagonal() {
        return byRow(() -> kernels.diagonal(blocks, layout.diagonalColumns()));
    }

    /// The absolute sum of every row.
    public double[] absoluteRowSums() {
        return byRow(() -> kernels.absoluteRowSums(blocks));
    }

    private double total(Supplier<double[]> parts) {
        double mine = DoubleStream.of(operation.obtain(parts)).reduce(0, Double::sum);
        return operation.all().allReduce(new double[] {mine}, Reduction.SUM)[0];
    }

    private double[] byRow(Supplier<double[]> localRows) {
        double[] local = operation.obtain(localRows);
        Axis rows = layout.rows();
        double[] whole = new double[rows.blocking().length()];
        int[] offsets = layout.shape().rowOffsets();
        for (int row = 0; row < rows.sizes().length; row++) {
            System.arraycopy(local, offsets[row], whole, rows.blocking().offset(rows.global(row)), rows.sizes()[row]);
        }
        return operation.all().allReduce(whole, Reduction.SUM);
    }
}
