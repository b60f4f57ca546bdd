package dev.cannonade.sparse.functions;

import dev.cannonade.comm.Context;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.functions.iteration.Collective;
import dev.cannonade.sparse.functions.iteration.WorkingForm;
import java.util.stream.Stream;

/// What each route should cost for one k-point. Only the ratio of the times means anything: they are seconds on
/// two cores of a server or on an H100, where the constants below were fitted to water.
///
/// @param fill the share of a row of S or H that is over the filter
/// @param allowance the flops of block products that take about twice as long as diagonalising
/// @param fits whether the memory holds the dense matrices
record Forecast(int order, double fill, double denseSeconds, double sparseSeconds, double allowance, boolean fits) {
    /// The dense matrices of a solve, the library's work space included, and those that a waiting k-point keeps.
    private static final double WORKING_MATRICES = 5;

    private static final double KEPT_MATRICES = 2;

    /// The flops of a block-sparse solve for one row: times the squared order where all is full, and times the
    /// squared length of a row of S or H where the matrices are far larger than that.
    private static final double FLOPS_IF_FULL = 60;

    private static final double FLOPS_IF_LOCAL = 95;

    /// Tiny blocks are merged, which makes rows this much longer.
    private static final double MERGING = 3;

    /// Under this filter few blocks are narrow, and a solve takes so much longer.
    private static final double FINE_FILTER = 1e-8;

    private static final double UNGRADED = 2.5;

    /// The expansion has about this many times the flops of a purification.
    private static final double EXPANSION = 1.5;

    /// The seconds of one device.
    ///
    /// @param cubic and `quadratic` those of diagonalising, for the powers of the order
    /// @param start those of a block-sparse solve with no work
    /// @param perFlop those of a graded block product
    private record Speeds(double cubic, double quadratic, double start, double perFlop) {
        static final Speeds CPU = new Speeds(1.3e-10, 1e-7, 0.6, 1e-11);
        static final Speeds GPU = new Speeds(2e-13, 1e-8, 0.16, 1.9e-14);
    }

    /// The forecast for a scaled Hamiltonian, of which this rank holds `points` at once. Collective.
    static Forecast of(Overlap overlap, BlockSparseMatrix h, int points) {
        Context context = h.context();
        DensityOptions options = overlap.options();
        Speeds speeds = context.device() == DeviceKind.GPU ? Speeds.GPU : Speeds.CPU;
        double n = h.rows();
        double parts = h.elementType().parts();
        double dense = parts * parts * n * n * (speeds.cubic * n + speeds.quadratic);
        double fill = options.method() != DensityMethod.AUTO || dense < speeds.start
                ? 1
                : Stream.of(overlap.s(), h)
                        .distinct()
                        .mapToDouble(matrix -> fill(matrix, options.iteration().filter()))
                        .max()
                        .orElseThrow();
        double merged = WorkingForm.hasTinyBlocks(h.rowBlocking()) ? MERGING * fill : fill;
        double flops = n * n * n / (1 / FLOPS_IF_FULL + 1 / (FLOPS_IF_LOCAL * merged * merged));
        double perFlop = parts
                * parts
                * speeds.perFlop
                * (options.iteration().symmetry() ? 1 : 2)
                * (options.iteration().filter() < FINE_FILTER ? UNGRADED : 1);
        double bytes = (WORKING_MATRICES + KEPT_MATRICES * points)
                * n
                * n
                * h.elementType().bytes();
        return new Forecast(
                h.rows(),
                fill,
                dense,
                speeds.start + flops * perFlop * (options.temperature() > 0 ? EXPANSION : 1),
                2 * dense / (parts * parts * speeds.perFlop),
                bytes / context.size() <= Collective.leastFreeBytes(context));
    }

    private static double fill(BlockSparseMatrix matrix, double eps) {
        try (BlockSparseMatrix filtered = matrix.copy()) {
            filtered.filter(eps);
            return filtered.occupancy();
        }
    }

    double[] packed() {
        return new double[] {order, fill, denseSeconds, sparseSeconds, allowance, fits ? 1 : 0};
    }

    static Forecast of(double[] row) {
        return new Forecast((int) row[0], row[1], row[2], row[3], row[4], row[5] > 0);
    }
}
