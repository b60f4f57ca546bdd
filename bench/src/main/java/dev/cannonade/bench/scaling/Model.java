package dev.cannonade.bench.scaling;

import dev.cannonade.bench.suites.BlockShape;
import dev.cannonade.comm.ProcessGrid;
import java.math.BigInteger;

/// The time of one block-sparse product on a grid of ranks. docs/benchmarks.md has the formulas.
///
/// @param gflops the rate of the whole product on one rank
/// @param memoryGbs the rate of a copy in a rank's memory, reads and writes counted
/// @param linkGbs what a rank sends to others in a second
/// @param latency the seconds that a tick takes if it sends nothing
/// @param byteFactor the bytes that the busiest rank sends, over the values that an average one must
/// @param indexSeconds the host's time for each block of a rank's panels
record Model(double gflops, double memoryGbs, double linkGbs, double latency, double byteFactor, double indexSeconds) {
    /// Seconds of the host's index work, of the kernels, of the transfers, and of it all with their overlap.
    record Times(double index, double kernels, double transfers, double total) {}

    /// The values that a rank sends: its part of A along its process row, and of B along its process column.
    static double idealBytes(BlockShape shape, ProcessGrid grid) {
        return Double.BYTES
                * shape.occupancy()
                * Math.pow(shape.order(), 2)
                * (grid.rows() + grid.cols() - 2)
                / grid.size();
    }

    /// The blocks in a process row of A and a process column of B.
    static double panelBlocks(BlockShape shape, ProcessGrid grid) {
        return shape.occupancy() * Math.pow(shape.blocking().count(), 2) * (1.0 / grid.rows() + 1.0 / grid.cols());
    }

    static double flops(BlockShape shape) {
        return 2 * Math.pow(shape.order(), 3) * Math.pow(shape.occupancy(), 2);
    }

    double bytes(BlockShape shape, ProcessGrid grid) {
        return byteFactor * idealBytes(shape, grid);
    }

    Times times(BlockShape shape, ProcessGrid grid) {
        int ticks = grid.size()
                / BigInteger.valueOf(grid.rows())
                        .gcd(BigInteger.valueOf(grid.cols()))
                        .intValue();
        // A block of C is read and written again in each further tick that has a pair for it.
        double visits = ticks * filled(shape, ticks) - filled(shape, 1);
        double kernels = (flops(shape) / gflops + 2 * Double.BYTES * visits * Math.pow(shape.order(), 2) / memoryGbs)
                / 1e9
                / grid.size();
        if (grid.size() == 1) {
            return new Times(0, kernels, 0, kernels);
        }
        double index = indexSeconds * panelBlocks(shape, grid);
        double transfers = bytes(shape, grid) / linkGbs / 1e9 + ticks * latency;
        // The first transfer and the last kernel have nothing to hide behind.
        return new Times(
                index, kernels, transfers, index + Math.max(kernels, transfers) + Math.min(kernels, transfers) / ticks);
    }

    /// The share of C's blocks that one of so many slices of the inner dimension has a pair for.
    private static double filled(BlockShape shape, int slices) {
        return 1
                - Math.pow(
                        1 - Math.pow(shape.occupancy(), 2),
                        (double) shape.blocking().count() / slices);
    }
}
