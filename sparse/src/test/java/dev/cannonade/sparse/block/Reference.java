package dev.cannonade.sparse.block;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cannonade.comm.Context;
import dev.cannonade.comm.ProcessGrid;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// The slow and obvious model of a block-sparse matrix, whole on every rank, that judges the real one.
public record Reference(Blocking rows, Blocking cols, boolean[][] present, double[][] values) {
    public static Reference zero(Blocking rows, Blocking cols) {
        return new Reference(
                rows, cols, new boolean[rows.count()][cols.count()], new double[rows.length()][cols.length()]);
    }

    /** Blocks differ in magnitude by up to {@code decades} powers of ten. */
    public static Reference random(
            SplittableRandom random, Blocking rows, Blocking cols, double occupancy, double decades) {
        Reference matrix = zero(rows, cols);
        matrix.forEachBlock((i, j) -> {
            if (random.nextDouble() < occupancy) {
                double scale = Math.pow(10, -decades * random.nextDouble());
                matrix.set(
                        i,
                        j,
                        random.doubles((long) rows.size(i) * cols.size(j), -scale, scale)
                                .toArray());
            }
        });
        return matrix;
    }

    /** Collects a matrix from all ranks. */
    public static Reference of(BlockSparseMatrix matrix) {
        DoubleStream.Builder mine = DoubleStream.builder();
        try (LocalBlocks blocks = matrix.localBlocks()) {
            for (int block = 0; block < blocks.count(); block++) {
                assertThat(matrix.distribution().owner(blocks.blockRow(block), blocks.blockCol(block)))
                        .isEqualTo(matrix.context().rank());
                mine.add(blocks.blockRow(block)).add(blocks.blockCol(block));
                DoubleStream.of(blocks.get(block)).forEach(mine);
            }
        }
        Reference whole = zero(matrix.rowBlocking(), matrix.colBlocking());
        for (double[] part : matrix.context().allGather(mine.build().toArray())) {
            for (int at = 0; at < part.length; ) {
                int i = (int) part[at++];
                int j = (int) part[at++];
                int end = at + whole.rows.size(i) * whole.cols.size(j);
                whole.set(i, j, Arrays.copyOfRange(part, at, end));
                at = end;
            }
        }
        return whole;
    }

    public void forEachBlock(BiConsumer<Integer, Integer> action) {
        for (int i = 0; i < rows.count(); i++) {
            for (int j = 0; j < cols.count(); j++) {
                action.accept(i, j);
            }
        }
    }

    public void set(int i, int j, double[] block) {
        present[i][j] = true;
        for (int at = 0; at < block.length; at++) {
            values[rows.offset(i) + at % rows.size(i)][cols.offset(j) + at / rows.size(i)] = block[at];
        }
    }

    public double[] block(int i, int j) {
        double[] block = new double[rows.size(i) * cols.size(j)];
        Arrays.setAll(block, at -> values[rows.offset(i) + at % rows.size(i)][cols.offset(j) + at / rows.size(i)]);
        return block;
    }

    private double norm(int i, int j) {
        return Math.sqrt(DoubleStream.of(block(i, j)).map(x -> x * x).sum());
    }

    public DoubleStream elements() {
        return Stream.of(values).flatMapToDouble(DoubleStream::of);
    }

    public BlockSparseMatrix build(Context context) {
        return build(context, Distribution.balanced(ProcessGrid.squarest(context.size()), rows, cols));
    }

    /** Each block is given by one rank, mostly not its owner. */
    public BlockSparseMatrix build(Context context, Distribution distribution) {
        BlockBuilder builder = BlockSparseMatrix.builder(context, rows, cols, distribution);
        forEachBlock((i, j) -> {
            if (present[i][j] && (i + 2 * j) % context.size() == context.rank()) {
                builder.put(i, j, block(i, j));
            }
        });
        return builder.build();
    }

    public Reference transposed() {
        Reference result = zero(cols, rows);
        forEachBlock((i, j) -> result.present[j][i] = present[i][j]);
        for (int i = 0; i < rows.length(); i++) {
            for (int j = 0; j < cols.length(); j++) {
                result.values[j][i] = values[i][j];
            }
        }
        return result;
    }

    public Reference plus(double ownFactor, double factor, Reference other) {
        Reference result = zero(rows, cols);
        forEachBlock((i, j) -> result.present[i][j] = present[i][j] || other.present[i][j]);
        for (int i = 0; i < rows.length(); i++) {
            for (int j = 0; j < cols.length(); j++) {
                result.values[i][j] = ownFactor * values[i][j] + factor * other.values[i][j];
            }
        }
        return result;
    }

    public Reference filtered(double eps) {
        Reference result = zero(rows, cols);
        forEachBlock((i, j) -> {
            if (present[i][j] && !(norm(i, j) < eps)) {
                result.set(i, j, block(i, j));
            }
        });
        return result;
    }

    /** A product and its flops. */
    public record Outcome(Reference c, long flops) {}

    /** alpha a b + beta this, with the filter as documented. */
    public Outcome multiply(Reference a, Reference b, MultiplyOptions options) {
        Reference c = options.beta().real() == 0
                ? zero(rows, cols)
                : plus(options.beta().real(), 0, this);
        AtomicLong flops = new AtomicLong();
        a.forEachBlock((i, k) -> {
            long inRow = IntStream.range(0, a.cols.count())
                    .filter(col -> a.present[i][col])
                    .count();
            for (int j = 0;
                    j < cols.count() && a.present[i][k] && options.alpha().real() != 0;
                    j++) {
                if (b.present[k][j]
                        && !(options.filter() > 0
                                && a.norm(i, k) * Math.abs(options.alpha().real()) * b.norm(k, j)
                                        < options.filter() / inRow)) {
                    c.addProduct(options.alpha().real(), a, b, i, j, k);
                    flops.addAndGet(2L * rows.size(i) * cols.size(j) * a.cols.size(k));
                }
            }
        });
        return new Outcome(c.filtered(options.filter()), flops.get());
    }

    public Reference times(Reference right) {
        return zero(rows, right.cols)
                .multiply(this, right, MultiplyOptions.DEFAULT)
                .c();
    }

    private void addProduct(double alpha, Reference a, Reference b, int blockRow, int blockCol, int inner) {
        present[blockRow][blockCol] = true;
        for (int i = rows.offset(blockRow); i < rows.offset(blockRow) + rows.size(blockRow); i++) {
            for (int k = a.cols.offset(inner); k < a.cols.offset(inner) + a.cols.size(inner); k++) {
                for (int j = cols.offset(blockCol), end = j + cols.size(blockCol); j < end; j++) {
                    values[i][j] += alpha * a.values[i][k] * b.values[k][j];
                }
            }
        }
    }

    public double distanceTo(Reference other) {
        return plus(1, -1, other).elements().map(Math::abs).max().orElse(0);
    }

    /** Checks pattern and values. Collective. */
    public void assertMatches(BlockSparseMatrix matrix, double tolerance) {
        Reference actual = of(matrix);
        assertThat(actual.present).as("pattern").isDeepEqualTo(present);
        assertThat(distanceTo(actual)).as("largest difference").isBetween(0.0, tolerance);
    }
}
