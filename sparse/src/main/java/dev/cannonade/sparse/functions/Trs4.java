package dev.cannonade.sparse.functions;

import dev.cannonade.sparse.block.BlockSparseMatrix;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/// Niklasson's trace-resetting purification of fourth order.
///
/// It maps the spectrum of a symmetric G onto [0, 1], reversed, then pushes the eigenvalues to 0 and 1 with
/// polynomials chosen to bring the trace to the number of occupied states.
final class Trs4 {
    /// Beyond this range of gamma the quartic is not monotonic on [0, 1], and a quadratic takes its place.
    private static final double MAX_GAMMA = 6;

    /// The gamma at which the quartic is McWeeny's cubic.
    private static final double MCWEENY = 3;

    private final Work work;
    private final int occupied;
    private final List<Double> gammas = new ArrayList<>();
    private double lowest;
    private double highest;
    private BlockSparseMatrix x;

    /// Takes over `g`.
    Trs4(Work work, BlockSparseMatrix g, int occupied) {
        this.work = work;
        this.occupied = occupied;
        x = g;
    }

    /// The projector onto the lowest `occupied` eigenvectors.
    BlockSparseMatrix run() {
        boundSpectrum();
        int order = x.rowBlocking().length();
        if (occupied == 0 || occupied == order) {
            BlockSparseMatrix trivial = work.zeroLike(x);
            if (occupied > 0) {
                trivial.addToDiagonal(1);
            }
            work.drop(x);
            return trivial;
        }
        x.scale(-1 / (highest - lowest));
        x.addToDiagonal(highest / (highest - lowest));
        for (int step = 1; ; step++) {
            BlockSparseMatrix q = work.product(x, x);
            // With U = 4 X - 3 Q and W = (I - X)^2: the trace that Q U lacks, and the trace of Q W.
            double qx = q.dot(x);
            double qq = q.dot(q);
            double deficit = occupied - (4 * qx - 3 * qq);
            double lever = q.trace() - 2 * qx + qq;
            double error = distance(work, q, x) / x.frobeniusNorm();
            boolean done = error * error < work.options().tolerance() && Math.abs(deficit) < 0.5;
            double gamma =
                    done ? MCWEENY : Math.abs(deficit) < 1e-14 ? 0 : deficit / Math.max(lever, Math.abs(deficit) / 100);
            advance(q, gamma);
            work.record("purification", step, error, x);
            if (done) {
                return x;
            }
            gammas.add(gamma);
            if (!Double.isFinite(error) || step == work.options().maxSteps()) {
                throw work.gaveUp(
                        "the purification",
                        step,
                        error,
                        "there may be no gap above state %d; check the number of occupied states, use a smaller filter, or allow more steps"
                                .formatted(occupied));
            }
        }
    }

    /// Gershgorin's bounds, widened so that no eigenvalue starts at 0 or 1, where no polynomial could move it.
    private void boundSpectrum() {
        double[] diagonal = x.diagonal();
        double[] sums = x.absoluteRowSums();
        lowest = IntStream.range(0, sums.length)
                .mapToDouble(i -> diagonal[i] - (sums[i] - Math.abs(diagonal[i])))
                .min()
                .orElse(0);
        highest = IntStream.range(0, sums.length)
                .mapToDouble(i -> diagonal[i] + (sums[i] - Math.abs(diagonal[i])))
                .max()
                .orElse(0);
        double margin = highest > lowest ? 1e-3 * (highest - lowest) : 1;
        lowest -= margin;
        highest += margin;
    }

    private void advance(BlockSparseMatrix q, double gamma) {
        if (gamma > MAX_GAMMA) {
            x.scaleAndAdd(2, -1, q);
            x.filter(work.options().filter());
            work.drop(q);
        } else if (gamma < 0) {
            work.drop(x);
            x = q;
        } else {
            // X = Q (U + gamma W)
            x.scaleAndAdd(4 - 2 * gamma, gamma - 3, q);
            x.addToDiagonal(gamma);
            BlockSparseMatrix next = work.product(q, x);
            work.drop(q, x);
            x = next;
        }
    }

    /// The Frobenius norm of `a - b`.
    static double distance(Work work, BlockSparseMatrix a, BlockSparseMatrix b) {
        BlockSparseMatrix difference = work.own(a.copy());
        difference.add(-1, b);
        double norm = difference.frobeniusNorm();
        work.drop(difference);
        return norm;
    }

    /// The energy that the steps took to an occupation of one half.
    double chemicalPotential() {
        if (gammas.isEmpty()) {
            return occupied == 0 ? lowest : occupied == x.rowBlocking().length() ? highest : (lowest + highest) / 2;
        }
        double low = 0;
        double high = 1;
        while (high - low > 1e-12) {
            double middle = (low + high) / 2;
            if (occupation(middle) < 0.5) {
                low = middle;
            } else {
                high = middle;
            }
        }
        return highest - low * (highest - lowest);
    }

    private double occupation(double start) {
        double value = start;
        for (double gamma : gammas) {
            double square = value * value;
            value = gamma > MAX_GAMMA
                    ? 2 * value - square
                    : gamma < 0 ? square : square * (4 * value - 3 * square + gamma * (1 - value) * (1 - value));
        }
        return value;
    }
}
