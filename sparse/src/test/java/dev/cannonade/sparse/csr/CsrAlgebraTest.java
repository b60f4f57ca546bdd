package dev.cannonade.sparse.csr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cannonade.comm.Context;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.testing.Environment;
import dev.cannonade.dense.ElementFunction;
import dev.cannonade.dense.ElementVisitor;
import dev.cannonade.dense.LinearOperator;
import dev.cannonade.dense.MultiVector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Each operation against maps of entries. The values are eighths, so no order of summation can differ.
@Timeout(120)
class CsrAlgebraTest {
    /** By row and then by column. */
    private record Plain(int rows, int cols, TreeMap<Long, Double> entries) {
        Plain(int rows, int cols) {
            this(rows, cols, new TreeMap<>());
        }

        static Plain of(Coordinates a) {
            Plain plain = new Plain(a.rows(), a.cols());
            IntStream.range(0, a.values().length).forEach(e -> plain.add(a.i()[e], a.j()[e], a.values()[e]));
            return plain;
        }

        void add(int row, int col, double value) {
            entries.merge((long) row * cols + col, value + 0.0, Double::sum);
        }

        void inRows(int from, int to, ElementVisitor visitor) {
            entries.subMap((long) from * cols, (long) to * cols)
                    .forEach((place, value) -> visitor.visit((int) (place / cols), (int) (place % cols), value));
        }

        Plain mapped(int height, int width, Function<Plain, ElementVisitor> rule) {
            Plain result = new Plain(height, width);
            inRows(0, rows, rule.apply(result));
            return result;
        }

        Plain transposed() {
            return mapped(cols, rows, to -> (row, col, value) -> to.add(col, row, value));
        }

        Plain times(Plain b) {
            return mapped(
                    rows,
                    b.cols,
                    to -> (row, inner, left) ->
                            b.inRows(inner, inner + 1, (_, col, right) -> to.add(row, col, left * right)));
        }

        Plain plus(double factor, Plain b) {
            Plain sum = mapped(rows, cols, to -> to::add);
            b.inRows(0, rows, (row, col, value) -> sum.add(row, col, factor * value));
            return sum;
        }

        double get(int row, int col) {
            return entries.getOrDefault((long) row * cols + col, 0.0);
        }
    }

    private static void assertIs(CsrMatrix made, Plain expected) {
        try (made) {
            assertThat(List.of(made.rows(), made.cols())).isEqualTo(List.of(expected.rows, expected.cols));
            int rank = made.context().rank();
            List<Double> found = new ArrayList<>();
            List<Double> wanted = new ArrayList<>();
            made.forEachLocal((row, col, value) -> Collections.addAll(found, (double) row, (double) col, value + 0.0));
            expected.inRows(
                    made.rowStarts()[rank],
                    made.rowStarts()[rank + 1],
                    (row, col, value) -> Collections.addAll(wanted, (double) row, (double) col, value));
            assertThat(found.equals(wanted)).as("the entries of %s", made).isTrue();

            // The halo must serve too.
            double[] product = new double[expected.rows];
            expected.inRows(0, expected.rows, (row, col, value) -> product[row] += value * (col % 3 - 1));
            try (LinearOperator operator = made.operator()) {
                MultiVector x = operator.newInput(1);
                x.fill((row, _) -> row % 3 - 1);
                assertThat(made.times(x).getColumn(0))
                        .containsExactly(product, within(made.elementType().isSingle() ? 0.1 : 0));
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"CPU,1", "CPU,2", "CPU,3", "CPU,4", "CPU,6", "GPU,1", "GPU,2", "GPU,3", "GPU,4", "GPU,6"})
    void everyOperationMatchesThePlainOne(DeviceKind device, int ranks) {
        Context.builder().device(Environment.require(device)).threads(2).run(ranks, context -> {
            Random random = new Random(ranks);
            verify(context, random, 1, 3, 2, 2);
            verify(context, random, 40, 23, 31, 90);
            verify(context, random, 1 + random.nextInt(90), 400, 1 + random.nextInt(300), 700);
        });
    }

    private static void verify(Context context, Random random, int m, int k, int n, int count) {
        Coordinates[] given = {
            Coordinates.random(random, m, k, count),
            Coordinates.random(random, m, k, count / 2),
            Coordinates.random(random, k, n, count),
            Coordinates.random(random, m, n, count),
            Coordinates.random(random, k, k, count)
        };
        CsrMatrix[] on = Stream.of(given).map(matrix -> matrix.on(context)).toArray(CsrMatrix[]::new);
        Plain[] plain = Stream.of(given).map(Plain::of).toArray(Plain[]::new);
        CsrMatrix a = on[0];
        Plain product = plain[0].times(plain[2]);
        assertIs(a.plus(-0.5, on[1]), plain[0].plus(-0.5, plain[1]));
        assertIs(a.times(on[2]), product);
        assertIs(
                a.times(on[2], on[3]),
                plain[3].mapped(m, n, to -> (row, col, _) -> to.add(row, col, product.get(row, col))));
        assertIs(on[4].projected(on[2]), plain[2].transposed().times(plain[4].times(plain[2])));
        assertIs(a.redistributed(a.rowStarts(), a.colStarts()).transposed().copy(), plain[0].transposed());
        assertIs(a.withoutZeros(), plain[0].mapped(m, k, to -> (row, col, value) -> {
            if (value != 0) {
                to.add(row, col, value);
            }
        }));

        Plain laplacian = plain[4].mapped(k, k, to -> (row, col, value) -> {
            to.add(row, col, -value);
            to.add(row, row, value);
        });
        IntStream.range(0, k).forEach(row -> laplacian.add(row, row, 0));
        assertIs(on[4].laplacian(), laplacian);

        int[] rows = random.ints(random.nextInt(m + 2), 0, m).toArray();
        int[] cols = random.ints(1 + random.nextInt(k), 0, k).toArray();
        Plain part = new Plain(rows.length, cols.length);
        for (int i = 0; i < rows.length; i++) {
            for (int j = 0; j < cols.length; j++) {
                if (plain[0].entries.containsKey((long) rows[i] * k + cols[j])) {
                    part.add(i, j, plain[0].get(rows[i], cols[j]));
                }
            }
        }
        assertIs(a.submatrix(rows, cols), part);

        int width = 1 + random.nextInt(11);
        ElementFunction left = (row, col) -> (row + 2 * col) % 5 - 2;
        ElementFunction right = (row, col) -> (3 * row + col) % 7 - 3;
        Plain sampled = plain[0].mapped(
                m,
                k,
                to -> (row, col, value) -> to.add(
                        row,
                        col,
                        value
                                * IntStream.range(0, width)
                                        .mapToDouble(at -> left.at(row, at) * right.at(col, at))
                                        .sum()));
        MultiVector x = MultiVector.of(context, m, width, left);
        MultiVector y = MultiVector.of(context, k, width, right);
        assertIs(a.sampled(x, y), sampled);

        CsrMatrix single = a.converted(ElementType.FLOAT);
        assertIs(single.sampled(x.converted(ElementType.FLOAT), y.converted(ElementType.FLOAT)), sampled);
        assertIs(single.times(on[2].converted(ElementType.FLOAT)), product);
    }

    /** Rows of the product that are short beside its width, and more entries than one task or block takes. */
    @ParameterizedTest
    @CsvSource({"CPU,1", "CPU,2", "GPU,1", "GPU,2"})
    void wideAndLongProducts(DeviceKind device, int ranks) {
        Context.builder().device(Environment.require(device)).threads(2).run(ranks, context -> {
            Random random = new Random(7);
            Coordinates left = Coordinates.random(random, 600, 9000, 3000);
            Coordinates right = Coordinates.random(random, 9000, 2_000_000, 30_000);
            assertIs(left.on(context).times(right.on(context)), Plain.of(left).times(Plain.of(right)));
            Coordinates cube = Coordinates.stencil(ranks == 1 ? 19 : 5, point -> point);
            assertIs(cube.on(context).transposed().copy(), Plain.of(cube).transposed());
            Coordinates grid = Coordinates.stencil(8, point -> point);
            assertIs(grid.on(context).times(grid.on(context)), Plain.of(grid).times(Plain.of(grid)));
        });
    }

    /** One run of long rows in B makes the guess of the size too large or too small. */
    @ParameterizedTest
    @CsvSource({"0,0", "32,1", "1,1", "0,1"})
    void aLoneThreadGivesTheProductOfSeveral(int heavyRun, int extra) {
        int run = 1 << 13;
        int n = 70 * run;
        int[] all = IntStream.range(0, n).toArray();
        int[] heavy = IntStream.range(0, 50 * extra * run).toArray();
        Coordinates a = new Coordinates(n, n, all, all, Coordinates.inexact(new Random(1), n));
        Coordinates b = new Coordinates(
                n,
                200,
                IntStream.concat(IntStream.of(all), IntStream.of(heavy).map(e -> heavyRun * run + e % run))
                        .toArray(),
                IntStream.concat(
                                IntStream.of(all).map(e -> e % 7),
                                IntStream.of(heavy).map(e -> 7 + e / run))
                        .toArray(),
                Coordinates.inexact(new Random(2), n + heavy.length));
        List<double[]> products = new ArrayList<>();
        for (int threads = 1; threads <= 2; threads++) {
            Context.builder().device(DeviceKind.CPU).threads(threads).run(1, context -> {
                DoubleStream.Builder entries = DoubleStream.builder();
                a.on(context)
                        .times(b.on(context))
                        .forEachLocal(
                                (row, col, value) -> entries.add(row).add(col).add(value));
                products.add(entries.build().toArray());
            });
        }
        assertThat(products.getFirst().length).isEqualTo(3 * (n + heavy.length));
        assertThat(Arrays.equals(products.getFirst(), products.getLast())).isTrue();
    }

    @Test
    void aNormalisedLaplacianIgnoresLoopsAndLoneNodes() {
        Context.builder().device(DeviceKind.CPU).run(2, context -> {
            CsrMatrix star = new Coordinates(
                            4, 4, new int[] {0, 1, 0, 2, 0, 3}, new int[] {1, 0, 2, 0, 0, 3}, new double[] {
                                2, 2, 2, 2, 1e30, 5
                            })
                    .on(context);
            CsrMatrix laplacian = star.normalisedLaplacian();
            assertThat(laplacian.diagonal()).containsExactly(new double[] {1, 1, 1, 0}, within(1e-15));
            assertThat(laplacian.get(0, 1)).isCloseTo(-Math.sqrt(0.5), within(1e-15));
        });
    }

    @Test
    void badOperandsAreRefusedOnEveryRank() {
        Context.builder().device(DeviceKind.CPU).run(3, context -> {
            CsrMatrix a = Coordinates.random(new Random(1), 4, 6, 9).on(context);
            assertThatThrownBy(() -> a.times(a)).hasMessageContaining("the right factor must be 6 x 6, not 4 x 6");
            assertThatThrownBy(() -> a.plus(a.converted(ElementType.FLOAT)))
                    .hasMessageContaining("double and another float");
            assertThatThrownBy(a::laplacian).hasMessageContaining("square");
            assertThatThrownBy(() -> a.submatrix(new int[] {4}, new int[0])).hasMessageContaining("has no row 4");
            assertThatThrownBy(() -> a.submatrix(new int[] {context.rank()}, new int[0]))
                    .hasMessageContaining("same collective calls");
            assertThatThrownBy(() -> a.sampled(MultiVector.zero(context, 4, 2), MultiVector.zero(context, 4, 2)))
                    .hasMessageContaining("Y is 4 x 2");
            CsrMatrix huge = a.converted(ElementType.FLOAT);
            huge.scale(1e30);
            assertThatThrownBy(() -> huge.plus(1e30, huge))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("float");
            assertThat(a.plus(a).maxNorm()).isEqualTo(2 * a.maxNorm());
        });
    }
}
