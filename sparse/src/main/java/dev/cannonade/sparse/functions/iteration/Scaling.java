package dev.cannonade.sparse.functions.iteration;

import dev.cannonade.core.InvalidInputException;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/// Positive factors for the rows and the columns of a square matrix, which take the caller's units out of it.
public final class Scaling {
    /// Sums of rows and columns that are all this close need no factors of their own.
    private static final double EVEN_ENOUGH = 16;

    /// Each sweep halves the logarithm of a lone imbalance. One that is spread along a band takes longer.
    private static final int MAX_SWEEPS = 200;

    private static final double BALANCED = 1.05;

    private final double[] rows;
    private final double[] cols;

    private Scaling(double[] rows, double[] cols) {
        this.rows = rows;
        this.cols = cols;
    }

    /// The same factors on both sides, one over the root of each size.
    public static Scaling byRoots(double[] sizes) {
        double[] factors = inverseRoots(sizes);
        return new Scaling(factors, factors);
    }

    private static double[] inverseRoots(double[] sizes) {
        return DoubleStream.of(sizes).map(size -> 1 / Math.sqrt(size)).toArray();
    }

    /// The real parts of the diagonal of a matrix that must be positive definite, and which `name` describes.
    public static double[] positiveDiagonal(BlockSparseMatrix s, String name) {
        double[] parts = s.diagonal();
        double[] diagonal = IntStream.range(0, s.rows())
                .mapToDouble(i -> parts[i * s.elementType().parts()])
                .toArray();
        for (int i = 0; i < diagonal.length; i++) {
            if (diagonal[i] <= 0) {
                throw new InvalidInputException(
                        "%s is not positive definite: the diagonal element of row %s (counting from 1) is %s"
                                .formatted(name, i + 1, diagonal[i]));
            }
        }
        return diagonal;
    }

    /// Divides `matrix` by its largest element, and returns that, or 1 for a matrix of zeros.
    public static double normalise(BlockSparseMatrix matrix) {
        double largest = matrix.maxNorm();
        double unit = largest == 0 ? 1 : Math.max(largest, Double.MIN_NORMAL);
        matrix.scale(1 / unit);
        return unit;
    }

    /// Scales the general matrix `a` until the absolute sums of its rows and columns are about 1, by Ruiz's sweeps.
    /// A Hermitian matrix stays so. Returns the factors.
    public static Scaling equilibrate(BlockSparseMatrix a, String name) {
        double[] ones = DoubleStream.generate(() -> 1).limit(a.rows()).toArray();
        Scaling total = new Scaling(ones.clone(), ones.clone());
        try (BlockSparseMatrix turned = a.transposed().copy()) {
            for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
                double[] rowSums = requireNonzero(a.absoluteRowSums(), name, "row");
                double[] colSums = requireNonzero(turned.absoluteRowSums(), name, "column");
                DoubleSummaryStatistics sums = DoubleStream.concat(DoubleStream.of(rowSums), DoubleStream.of(colSums))
                        .summaryStatistics();
                boolean even = sums.getMax() <= (sweep == 0 ? EVEN_ENOUGH : BALANCED) * sums.getMin();
                if (even) {
                    Arrays.fill(rowSums, sums.getMin());
                    Arrays.fill(colSums, sums.getMin());
                }
                Scaling step = new Scaling(inverseRoots(rowSums), inverseRoots(colSums));
                step.applyTo(a);
                Arrays.setAll(total.rows, i -> total.rows[i] * step.rows[i]);
                Arrays.setAll(total.cols, i -> total.cols[i] * step.cols[i]);
                if (even) {
                    break;
                }
                step.transposed().applyTo(turned);
            }
        }
        return total;
    }

    private static double[] requireNonzero(double[] sums, String name, String line) {
        for (int i = 0; i < sums.length; i++) {
            if (sums[i] == 0) {
                throw new InvalidInputException(
                        "%s is singular: %s %s (counting from 1) holds only zeros".formatted(name, line, i + 1));
            }
        }
        return sums;
    }

    /// What takes the inverse of the scaled matrix to the inverse of the matrix.
    public Scaling transposed() {
        return new Scaling(cols, rows);
    }

    /// What undoes this.
    public Scaling inverse() {
        return new Scaling(reciprocals(rows), reciprocals(cols));
    }

    private static double[] reciprocals(double[] factors) {
        return DoubleStream.of(factors).map(factor -> 1 / factor).toArray();
    }

    /// The factors of the rows alone.
    public Scaling ofRows() {
        return new Scaling(rows, DoubleStream.of(cols).map(_ -> 1).toArray());
    }

    /// The smallest factor of a row over the largest.
    public double rowSpread() {
        DoubleSummaryStatistics factors = DoubleStream.of(rows).summaryStatistics();
        return rows.length == 0 ? 1 : factors.getMin() / factors.getMax();
    }

    /// Scales `matrix` in place, and returns it.
    public BlockSparseMatrix applyTo(BlockSparseMatrix matrix) {
        int parts = matrix.elementType().parts();
        double[] ones = new double[rows.length];
        Arrays.fill(ones, 1);
        if (!Arrays.equals(rows, ones) || !Arrays.equals(cols, ones)) {
            matrix.scale(asElements(rows, parts), asElements(cols, parts));
        }
        return matrix;
    }

    private static double[] asElements(double[] factors, int parts) {
        double[] elements = new double[parts * factors.length];
        Arrays.setAll(elements, i -> i % parts == 0 ? factors[i / parts] : 0);
        return elements;
    }
}
