package dev.cannonade.sparse.functions;

import dev.cannonade.core.Symmetry;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;

/// Finds the ends of a Hermitian matrix's spectrum. Every rank holds the vectors whole, and gets the same bits.
final class Lanczos {
    /// Fewer steps can agree on an inner eigenvalue before an outer one has shown.
    private static final int MIN_STEPS = 20;

    private static final int STEPS_FOR_BOUNDS = 40;

    /// Bounds are estimated to this share of the spectrum's width, and then widened by as much.
    private static final double MARGIN = 0.01;

    /// The tridiagonal matrix. Coupling `i` joins row `i` to the next.
    private final List<Double> diagonal = new ArrayList<>();

    private final List<Double> couplings = new ArrayList<>();

    private Lanczos() {}

    /// Iterates until the error is under `tolerance` times the width, or the steps run out.
    static EigenvalueRange estimate(BlockSparseMatrix matrix, double tolerance, int steps) {
        if (matrix.symmetry() != Symmetry.GENERAL) {
            try (BlockSparseMatrix whole = matrix.withSymmetry(Symmetry.GENERAL)) {
                return estimate(whole, tolerance, steps);
            }
        }
        return matrix.rows() == 0 ? new EigenvalueRange(0, 0, 0) : new Lanczos().run(matrix, tolerance, steps);
    }

    /// A rough estimate, with room for what it may have missed added to its error.
    static EigenvalueRange bounds(BlockSparseMatrix matrix) {
        EigenvalueRange range = estimate(matrix, MARGIN, STEPS_FOR_BOUNDS);
        return new EigenvalueRange(
                range.lowest(), range.highest(), range.error() + MARGIN * (range.highest() - range.lowest()));
    }

    /// The recurrence needs only the real part of a complex product, which is the plain one of the two arrays.
    private static double dot(double[] x, double[] y) {
        double sum = 0;
        for (int i = 0; i < x.length; i++) {
            sum += x[i] * y[i];
        }
        return sum;
    }

    private static double[] scaled(double[] x, double factor) {
        return DoubleStream.of(x).map(value -> factor * value).toArray();
    }

    private EigenvalueRange run(BlockSparseMatrix matrix, double tolerance, int steps) {
        double[] start = new SplittableRandom(1)
                .doubles((long) matrix.elementType().parts() * matrix.rows(), -1, 1)
                .toArray();
        double[] current = scaled(start, 1 / Math.sqrt(dot(start, start)));
        double[] previous = new double[start.length];
        for (double coupling = 0; ; ) {
            double[] next = matrix.times(current);
            double own = dot(next, current);
            for (int i = 0; i < next.length; i++) {
                next[i] -= own * current[i] + coupling * previous[i];
            }
            boolean exhausted = !(Math.sqrt(dot(next, next)) > 1e-12 * (Math.abs(own) + coupling));
            coupling = Math.sqrt(dot(next, next));
            diagonal.add(own);
            couplings.add(coupling);
            if (exhausted || diagonal.size() >= Math.min(MIN_STEPS, steps)) {
                double lowest = extreme(-1);
                double highest = extreme(1);
                double error = Math.max(residual(lowest), residual(highest));
                if (exhausted || diagonal.size() == steps || error <= tolerance * (highest - lowest)) {
                    return new EigenvalueRange(lowest, highest, error);
                }
            }
            previous = current;
            current = scaled(next, 1 / coupling);
        }
    }

    /// The highest eigenvalue of the tridiagonal matrix, or for a `sign` of -1 its lowest, by bisection.
    private double extreme(int sign) {
        double low = diagonal.stream().mapToDouble(value -> sign * value).max().orElseThrow();
        double high = low + 2 * Collections.max(couplings);
        for (int halving = 0; halving < Double.PRECISION; halving++) {
            double middle = (low + high) / 2;
            double pivot = middle - sign * diagonal.getFirst();
            for (int i = 1; i < diagonal.size() && pivot > 0; i++) {
                pivot = middle - sign * diagonal.get(i) - couplings.get(i - 1) * (couplings.get(i - 1) / pivot);
            }
            if (pivot > 0) {
                high = middle;
            } else {
                low = middle;
            }
        }
        return sign * low;
    }

    /// The last coupling times the last component of the eigenvector. That is found from the end, where it is
    /// smallest.
    private double residual(double eigenvalue) {
        double after = 0;
        double component = 1;
        double squares = 1;
        for (int i = diagonal.size() - 1; i > 0 && squares < 1e40; i--) {
            double before =
                    ((eigenvalue - diagonal.get(i)) * component - couplings.get(i) * after) / couplings.get(i - 1);
            after = component;
            component = before;
            squares += before * before;
        }
        return couplings.getLast() / Math.sqrt(squares);
    }
}
