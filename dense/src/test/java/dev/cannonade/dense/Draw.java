package dev.cannonade.dense;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cannonade.comm.Context;
import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.core.ElementType;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.ejml.simple.SimpleMatrix;

/// Seeded matrices in awkward layouts, with EJML as the judge. Every rank draws the same numbers.
public record Draw(Context context, Random random, ElementType type) {
    public static Draw of(Context context, long seed) {
        return new Draw(
                context,
                new Random(new SplittableRandom(seed).nextLong()),
                seed % 3 == 2 ? ElementType.FLOAT : ElementType.DOUBLE);
    }

    /** From 1, and often under the block size. */
    public int size() {
        return 1 + random.nextInt(random.nextInt(4) == 0 ? 4 : 45);
    }

    /** Values that a float holds exactly. */
    public SimpleMatrix values(int rows, int cols) {
        SimpleMatrix values = new SimpleMatrix(rows, cols);
        IntStream.range(0, rows * cols).forEach(i -> values.set(i, random.nextFloat() - 0.5f));
        return values;
    }

    public DenseOptions options() {
        int[] heights = IntStream.rangeClosed(1, context.size())
                .filter(p -> context.size() % p == 0)
                .toArray();
        int height = heights[random.nextInt(heights.length)];
        return DenseOptions.DEFAULT
                .withGrid(ProcessGrid.of(height, context.size() / height))
                .withBlockSize(List.of(2, 3, 7, 16, 64).get(random.nextInt(5)))
                .withRanksByColumn(random.nextBoolean())
                .withElementType(type);
    }

    /** A column-major matrix, or a view into a larger one that is full of NaN. */
    public DenseMatrix upright(SimpleMatrix values) {
        int top = random.nextBoolean() ? 0 : random.nextInt(9);
        int left = random.nextBoolean() ? top : random.nextInt(9);
        DenseMatrix whole = DenseMatrix.of(
                context,
                values.getNumRows() + 2 * top,
                values.getNumCols() + 2 * left,
                options(),
                (_, _) -> Double.NaN);
        DenseMatrix view = whole.view(top, left, values.getNumRows(), values.getNumCols());
        view.fill(values::get);
        return view;
    }

    public DenseMatrix matrix(SimpleMatrix values) {
        return random.nextBoolean()
                ? upright(values)
                : upright(values.transpose()).transposed();
    }

    /** A view of vectors that are split unevenly, so that some ranks hold nothing. */
    public MultiVector vectors(SimpleMatrix values) {
        int[] starts = IntStream.concat(
                        IntStream.of(0, values.getNumRows()),
                        random.ints(context.size() - 1, 0, values.getNumRows() + 1))
                .sorted()
                .toArray();
        int margin = random.nextInt(2);
        MultiVector vectors = MultiVector.zero(context, starts, values.getNumCols() + margin, type)
                .columns(margin, values.getNumCols() + margin);
        vectors.fill(values::get);
        return vectors;
    }

    public Dense any(SimpleMatrix values) {
        return switch (random.nextInt(6)) {
            case 0 -> vectors(values);
            case 1 -> vectors(values.transpose()).transposed();
            default -> matrix(values);
        };
    }

    public double epsilon() {
        return type == ElementType.FLOAT ? 0x1p-23 : 0x1p-52;
    }

    /** Checks to within {@code roundings} times epsilon and the size of the elements. */
    public void assertClose(SimpleMatrix actual, SimpleMatrix expected, double roundings) {
        assertThat(actual.hasUncountable()).as("NaN or infinity").isFalse();
        assertThat(actual.minus(expected).elementMaxAbs())
                .isLessThanOrEqualTo(roundings * epsilon() * Math.max(1, expected.elementMaxAbs()));
    }

    public void assertClose(Dense actual, SimpleMatrix expected, double roundings) {
        assertClose(new SimpleMatrix(actual.toArray()), expected, roundings);
    }
}
