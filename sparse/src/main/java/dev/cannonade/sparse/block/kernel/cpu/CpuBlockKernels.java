package dev.cannonade.sparse.block.kernel.cpu;

import dev.cannonade.core.device.Workers;
import dev.cannonade.core.device.cpu.CpuDevice;
import dev.cannonade.core.device.cpu.Simd;
import dev.cannonade.core.memory.Host;
import dev.cannonade.sparse.block.kernel.BlockKernels;
import dev.cannonade.sparse.block.kernel.BlockPattern;
import dev.cannonade.sparse.block.kernel.Moves;
import dev.cannonade.sparse.block.kernel.Multiplier;
import dev.cannonade.sparse.block.kernel.Product;
import dev.cannonade.sparse.block.kernel.RowCounts;
import dev.cannonade.sparse.block.storage.Blocks;
import java.util.function.IntConsumer;

/// The block kernels on a rank's cores. Threads share out block rows, so no two write the same block.
public final class CpuBlockKernels implements BlockKernels {
    private final CpuDevice device;
    private final Workers workers;
    private final Tiling tiling = new Tiling(Simd.lanes(), Simd.registers());

    /// Makes the kernels of `device`.
    public CpuBlockKernels(CpuDevice device) {
        this.device = device;
        workers = device.workers();
    }

    @Override
    public RowCounts count(BlockPattern pattern) {
        return new CpuSymbolic(workers, pattern).count();
    }

    @Override
    public void place(BlockPattern pattern, Blocks c, long[] rowAddresses) {
        new CpuSymbolic(workers, pattern).place(c, rowAddresses);
    }

    @Override
    public Multiplier prepare(Product product, int[] sliceStarts, long flops) {
        return new CpuMultiplier(device, tiling, product, sliceStarts);
    }

    @Override
    public void combine(Blocks c, double alpha, Blocks x, double beta, Blocks y) {
        forEachRow(c, row -> {
            RowCursor inX = new RowCursor(x, row);
            RowCursor inY = new RowCursor(y, row);
            for (RowCursor block = new RowCursor(c, row); block.next(); ) {
                long xAddress = alpha == 0 ? 0 : inX.seek(block.col());
                long yAddress = beta == 0 ? 0 : inY.seek(block.col());
                if (xAddress != 0 && yAddress != 0) {
                    Elements.combine(block.address(), alpha, xAddress, beta, yAddress, block.length());
                } else if (xAddress != 0 || yAddress != 0) {
                    Elements.scale(block.address(), xAddress != 0 ? alpha : beta, xAddress | yAddress, block.length());
                } else {
                    Host.zero(block.address(), (long) Double.BYTES * block.length());
                }
            }
        });
    }

    @Override
    public void norms(Blocks x, long norms) {
        forEachRow(x, row -> {
            for (RowCursor block = new RowCursor(x, row); block.next(); ) {
                Host.setDouble(
                        norms,
                        block.number(),
                        Math.sqrt(Elements.dot(block.address(), block.address(), block.length())));
            }
        });
    }

    @Override
    public double[] rowDots(Blocks x, Blocks y) {
        double[] dots = new double[x.shape().rows()];
        forEachRow(x, row -> {
            RowCursor inY = new RowCursor(y, row);
            double sum = 0;
            for (RowCursor block = new RowCursor(x, row); block.next(); ) {
                long other = inY.seek(block.col());
                sum += other == 0 ? 0 : Elements.dot(block.address(), other, block.length());
            }
            dots[row] = sum;
        });
        return dots;
    }

    @Override
    public double[] rowMaxima(Blocks x) {
        double[] maxima = new double[x.shape().rows()];
        forEachRow(x, row -> {
            for (RowCursor block = new RowCursor(x, row); block.next(); ) {
                maxima[row] = Math.max(maxima[row], Elements.largest(block.address(), block.length()));
            }
        });
        return maxima;
    }

    @Override
    public double[] absoluteRowSums(Blocks x) {
        int[] offsets = x.shape().rowOffsets();
        double[] sums = new double[offsets[x.shape().rows()]];
        forEachRow(x, row -> {
            int height = x.shape().rowSizes()[row];
            for (RowCursor block = new RowCursor(x, row); block.next(); ) {
                for (long column = 0; column < block.length(); column += height) {
                    for (int i = 0; i < height; i++) {
                        sums[offsets[row] + i] += Math.abs(Host.getDouble(block.address(), column + i));
                    }
                }
            }
        });
        return sums;
    }

    @Override
    public double[] diagonal(Blocks x, int[] diagonalColumns) {
        int[] offsets = x.shape().rowOffsets();
        double[] diagonal = new double[offsets[x.shape().rows()]];
        forEachRow(x, row -> {
            long block = new RowCursor(x, row).seek(diagonalColumns[row]);
            int size = x.shape().rowSizes()[row];
            for (int i = 0; block != 0 && i < size; i++) {
                diagonal[offsets[row] + i] = Host.getDouble(block, (long) i * size + i);
            }
        });
        return diagonal;
    }

    @Override
    public void move(Moves.Kind kind, long moves, int count) {
        workers.forEach(count, (_, first, end) -> {
            for (long move = moves + (long) first * Moves.BYTES;
                    move < moves + (long) end * Moves.BYTES;
                    move += Moves.BYTES) {
                int rows = (int) (Host.getLong(move, 2) >> 32);
                int cols = (int) Host.getLong(move, 2);
                if (kind == Moves.Kind.TRANSPOSE) {
                    Elements.transpose(Host.getLong(move, 1), 1, Host.getLong(move, 0), rows, cols);
                } else {
                    Host.copy(Host.getLong(move, 0), Host.getLong(move, 1), (long) Double.BYTES * rows * cols);
                }
            }
        });
    }

    private void forEachRow(Blocks blocks, IntConsumer body) {
        workers.forEach(blocks.endRow() - blocks.firstRow(), (_, first, end) -> {
            for (int row = first; row < end; row++) {
                body.accept(blocks.firstRow() + row);
            }
        });
    }
}
