package dev.cannonade.sparse.block;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cannonade.comm.Context;
import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.comm.Reduction;
import dev.cannonade.core.Complex;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.Symmetry;
import dev.cannonade.core.testing.Environment;
import dev.cannonade.sparse.block.kernel.Grading;
import dev.cannonade.sparse.block.transfer.BlockAccess;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.DoubleBinaryOperator;
import java.util.function.UnaryOperator;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/// Holds graded products and the verbs on graded matrices to their error bounds, block by block.
class GradedTest {
    private static final String DEVICES_AND_RANKS = "dev.cannonade.sparse.block.Draw#devicesAndRanks";
    private static final double EPS = 1e-6;

    /** Few kinds, since a GPU compiles a kernel for each. The last has blocks of several cells. */
    private static final int[][] SIZES = {{23}, {5, 13, 16, 1}, {40, 9, 70}};

    private static void run(DeviceKind device, int ranks, Consumer<Context> body) {
        Environment.withSetting("grading-flops", "0", () -> Draw.on(device).run(ranks, body));
    }

    /** Block (i,j) has a norm of about `size(i,j)`, or is absent at 0. */
    private static Model sized(
            SplittableRandom random, Blocking rows, Blocking cols, ElementType type, DoubleBinaryOperator size) {
        Model model = new Model(Reference.zero(rows, cols), Reference.zero(rows, cols));
        model.re().forEachBlock((i, j) -> {
            int length = rows.size(i) * cols.size(j);
            double bound = size.applyAsDouble(i, j) * Math.sqrt(3.0 / length);
            if (bound != 0) {
                for (int plane = 0; plane < 2; plane++) {
                    double factor = plane < type.parts() ? bound : 0;
                    (plane == 0 ? model.re() : model.im())
                            .set(
                                    i,
                                    j,
                                    random.doubles(length, -1, 1)
                                            .map(value -> factor * value)
                                            .toArray());
                }
            }
        });
        return model;
    }

    /** A few blocks near 1, and most of them within some powers of ten of the filter. */
    private static Model decaying(Draw draw, Blocking rows, Blocking cols, ElementType type, double unit) {
        SplittableRandom random = draw.random();
        double occupancy = draw.oneOf(0.3, 0.7, 1);
        return sized(
                random,
                rows,
                cols,
                type,
                (_, _) -> random.nextDouble() > occupancy
                        ? 0
                        : unit
                                * Math.pow(
                                        10, random.nextInt(8) == 0 ? -random.nextDouble(2) : -random.nextDouble(2, 6)));
    }

    static BlockSparseMatrix narrowed(BlockSparseMatrix matrix, double eps) {
        new ElementwiseUpdates(matrix.stored()).filter(Double.MIN_VALUE, Grading.within(eps));
        return matrix;
    }

    /** The whole matrix as it is stored, on every rank. */
    private static Model values(BlockSparseMatrix matrix) {
        Blocking rows = matrix.rowBlocking();
        Blocking cols = matrix.colBlocking();
        int parts = matrix.elementType().parts();
        double[] all = new double[2 * rows.length() * cols.length()];
        long[] present = new long[rows.count() * cols.count()];
        Reference shape = Reference.zero(rows, cols);
        try (BlockSparseMatrix wide = BlockAccess.get().widened(matrix);
                BlockSparseMatrix general = wide.withSymmetry(Symmetry.GENERAL);
                LocalBlocks blocks = general.localBlocks()) {
            shape.forEachBlock((i, j) -> {
                double[] block = blocks.find(i, j) < 0 ? new double[0] : blocks.get(blocks.find(i, j));
                present[i * cols.count() + j] = block.length;
                for (int at = 0; at < block.length; at++) {
                    int row = rows.offset(i) + at / parts % rows.size(i);
                    int col = cols.offset(j) + at / parts / rows.size(i);
                    all[2 * (row * cols.length() + col) + at % parts] = block[at];
                }
            });
        }
        long[] stored = matrix.context().allReduce(present, Reduction.SUM);
        double[] sum = matrix.context().allReduce(all, Reduction.SUM);
        return new Model(shape, shape)
                .with(
                        (i, j) -> stored[i * cols.count() + j] > 0,
                        (i, j) -> new Complex(sum[2 * (i * cols.length() + j)], sum[2 * (i * cols.length() + j) + 1]));
    }

    private static double norm(double[]... parts) {
        double largest = 0;
        double squares = 0;
        for (double[] part : parts) {
            for (double value : part) {
                largest = Math.max(largest, Math.abs(value));
            }
        }
        for (double[] part : parts) {
            for (double value : part) {
                squares += largest == 0 ? 0 : value / largest * (value / largest);
            }
        }
        return largest * Math.sqrt(squares);
    }

    private static double[][] norms(Model model) {
        double[][] norms =
                new double[model.re().rows().count()][model.re().cols().count()];
        model.re()
                .forEachBlock((i, j) ->
                        norms[i][j] = norm(model.re().block(i, j), model.im().block(i, j)));
        return norms;
    }

    private static Model sum(double alpha, Model x, double beta, Model y) {
        return new Model(x.re().plus(alpha, beta, y.re()), x.im().plus(alpha, beta, y.im()));
    }

    private static Model product(Model a, Model b) {
        int inner = a.re().cols().length();
        double[][] ar = a.re().values();
        double[][] ai = a.im().values();
        double[][] br = b.re().values();
        double[][] bi = b.im().values();
        Reference shape = Reference.zero(a.re().rows(), b.re().cols());
        return new Model(shape, shape).with((_, _) -> true, (i, j) -> {
            double real = 0;
            double imaginary = 0;
            for (int k = 0; k < inner; k++) {
                real += ar[i][k] * br[k][j] - ai[i][k] * bi[k][j];
                imaginary += ar[i][k] * bi[k][j] + ai[i][k] * br[k][j];
            }
            return new Complex(real, imaginary);
        });
    }

    /** What the rules allow each block: its skipped pairs, the rounding of the others, and the filter or the storage. */
    private static void assertWithinBound(Model a, Model b, double alpha, Model rest, double eps, BlockSparseMatrix c) {
        boolean gpu = c.context().device() == DeviceKind.GPU;
        double rounding = c.elementType().isSingle() ? 1e-6 : 1e-13;
        double[][] ofA = norms(a);
        double[][] ofB = norms(b);
        double[][] ofRest = norms(rest);
        Model found = values(c);
        double[][] errors = norms(sum(1, found, -1, sum(alpha, product(a, b), 1, rest)));
        found.re().forEachBlock((i, j) -> {
            double blocks = 0;
            for (int k = 0; k < ofB.length; k++) {
                blocks += a.has(i, k) ? 1 : 0;
            }
            double bound = rounding * ofRest[i][j]
                    + (found.has(i, j)
                                    && !c.stored().blocks().isGraded()
                                    && c.context().size() == 1
                            ? 0
                            : eps);
            for (int k = 0; k < ofB.length; k++) {
                double size = Math.abs(alpha) * (ofA[i][k] * ofB[k][j]);
                bound += size < eps / Math.sqrt(blocks)
                        ? size
                        : size * Math.max(rounding, size > (gpu ? 1e3 : 1e5) * eps ? 0 : gpu ? 0x1p-10 : 0x1p-20);
            }
            if (c.symmetry() == Symmetry.GENERAL || i <= j) {
                assertThat(errors[i][j]).as("the error of block (%s,%s)", i, j).isLessThanOrEqualTo(bound);
            }
        });
    }

    @ParameterizedTest
    @MethodSource(DEVICES_AND_RANKS)
    void productsKeepTheirBound(DeviceKind device, int ranks) {
        run(device, ranks, context -> {
            int graded = 0;
            for (int seed = 0; seed < (ranks == 1 ? 24 : 6); seed++) {
                Draw draw = Draw.from(100L * ranks + seed);
                SplittableRandom random = draw.random();
                int[] sizes = SIZES[seed % SIZES.length];
                ElementType type = seed % 6 == 4 || seed % 12 == 11
                        ? ElementType.COMPLEX_DOUBLE
                        : seed == 9 ? ElementType.FLOAT : ElementType.DOUBLE;
                int count = sizes[0] > 32 ? 5 : sizes.length == 1 ? 8 : 36;
                Blocking rows = Blocking.of(sizes).repeat(Math.ceilDiv(count, sizes.length));
                boolean square = random.nextBoolean();
                Blocking inner =
                        square ? rows : Blocking.of(sizes).repeat(1 + random.nextInt(rows.count() / sizes.length));
                double unitOfA = type.isSingle() ? 1e10 : draw.oneOf(1, 1, 1e-290, 1e290, 1e140);
                double unitOfB =
                        type.isSingle() ? 1e-20 : draw.oneOf(1, unitOfA > 1e200 || unitOfA < 1 ? 1 / unitOfA : unitOfA);
                double alpha = draw.oneOf(1, -0.5, 300);
                double eps = EPS * Math.abs(alpha) * (unitOfA * unitOfB);
                ProcessGrid grid = draw.grid(ranks);

                BlockSparseMatrix a = operand(context, draw, grid, rows, inner, type, unitOfA);
                BlockSparseMatrix b = operand(context, draw, grid, rows, inner, type, unitOfB);
                BlockSparseMatrix c = operand(context, draw, grid, rows, rows, type, unitOfA * unitOfB);
                double beta = draw.oneOf(0, 0, 1, -2);
                Model old = values(c);
                MultiplyOptions options = MultiplyOptions.DEFAULT
                        .withAlpha(alpha)
                        .withBeta(beta)
                        .withFilter(eps)
                        .withSymmetryCheck(false);
                c.multiply(
                        a,
                        b.adjoint(),
                        random.nextBoolean()
                                ? options.withGrading(true)
                                : BlockAccess.get().storingGraded(options));

                assertWithinBound(
                        values(a), values(b).transposed().conjugated(), alpha, sum(beta, old, 0, old), eps, c);
                graded += BlockAccess.get().isGraded(c) ? 1 : 0;
                List.of(a, b, c).forEach(BlockSparseMatrix::close);
            }
            assertThat(graded).isPositive();
        });
    }

    /** Half of them are graded, and half of the square ones Hermitian. */
    private static BlockSparseMatrix operand(
            Context context, Draw draw, ProcessGrid grid, Blocking rows, Blocking cols, ElementType type, double unit) {
        Symmetry symmetry = rows.equals(cols) && draw.random().nextBoolean() ? Symmetry.HERMITIAN : Symmetry.GENERAL;
        Model model = decaying(draw, rows, cols, type, unit);
        BlockSparseMatrix matrix = (symmetry == Symmetry.GENERAL ? model : model.plusMirror(symmetry, 0.5))
                .build(context, draw.distribution(grid, rows, cols), type, symmetry);
        return draw.random().nextBoolean() ? narrowed(matrix, EPS * unit) : matrix;
    }

    private static BlockSparseMatrix build(Context context, Model model) {
        return model.build(
                context,
                Distribution.balanced(
                        ProcessGrid.squarest(context.size()),
                        model.re().rows(),
                        model.re().cols()),
                ElementType.DOUBLE,
                Symmetry.GENERAL);
    }

    @ParameterizedTest
    @EnumSource(names = {"CPU", "GPU"})
    void normsOfEverySizeMeetInOneProduct(DeviceKind device) {
        run(device, 1, context -> {
            SplittableRandom random = new SplittableRandom(1);
            Blocking blocks = Blocking.of(23).repeat(9);
            double[] scales = {1e-295, 1e-200, 1e-30, 1e-12, 1, 1e12, 1e30, 1e200, 1e295};
            Model a = sized(
                    random,
                    blocks,
                    blocks,
                    ElementType.DOUBLE,
                    (_, k) -> scales[(int) k] * Math.pow(10, -random.nextDouble(5)));
            Model b = sized(
                    random,
                    blocks,
                    blocks,
                    ElementType.DOUBLE,
                    (k, _) -> Math.pow(10, -random.nextDouble(5)) / scales[(int) k]);
            BlockSparseMatrix left = narrowed(build(context, a), EPS);
            BlockSparseMatrix c = left.times(
                    build(context, b), MultiplyOptions.DEFAULT.withFilter(EPS).withGrading(true));
            assertThat(BlockAccess.get().isGraded(left)).isTrue();
            assertThat(BlockAccess.get().isGraded(c)).isFalse();
            assertWithinBound(values(left), b, 1, sum(0, a, 0, a), EPS, c);
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"CPU", "GPU"})
    void aNanOrAnInfinityReachesItsRowAndNoOther(DeviceKind device) {
        run(device, 1, context -> {
            Blocking blocks = Blocking.of(23).repeat(6);
            for (double bad : new double[] {Double.NaN, Double.POSITIVE_INFINITY}) {
                Model a = sized(new SplittableRandom(2), blocks, blocks, ElementType.DOUBLE, (_, _) -> 1e-2);
                Model b = sized(
                        new SplittableRandom(3), blocks, blocks, ElementType.DOUBLE, (k, _) -> k == 2 ? 1e-9 : 1e-2);
                a.re().values()[30][50] = bad;
                BlockSparseMatrix small = narrowed(build(context, b), EPS);
                MultiplyOptions options = BlockAccess.get().storingGraded(MultiplyOptions.DEFAULT.withFilter(EPS));
                Model left = values(build(context, a).times(small, options));
                Model right = values(small.transposed().times(build(context, a).transposed(), options));
                for (int i = 0; i < blocks.length(); i++) {
                    for (int j = 0; j < blocks.length(); j++) {
                        assertThat(Double.isFinite(left.at(i, j).real())).isEqualTo(i != 30);
                        assertThat(Double.isFinite(right.at(j, i).real())).isEqualTo(i != 30);
                    }
                }
            }
        });
    }

    /** More than 32 block columns and than 32 pairs a block, in more than one batch under the small budget. */
    @ParameterizedTest
    @EnumSource(names = {"CPU", "GPU"})
    void aGradedProductSavesWorkAndRepeatsItsBits(DeviceKind device) {
        Blocking blocks = Blocking.of(8).repeat(70);
        Model model = sized(
                new SplittableRandom(4),
                blocks,
                blocks,
                ElementType.DOUBLE,
                (i, j) -> i == j ? 1 : Math.pow(10, -2 - Math.abs(i - j) / 17));
        MultiplyOptions filtered = MultiplyOptions.DEFAULT.withFilter(EPS);
        List<Model> results = new ArrayList<>();
        for (int threads : new int[] {1, 3}) {
            Environment.withSetting(
                    "grading-flops",
                    "0",
                    () -> Draw.on(device)
                            .threads(threads)
                            .memory(threads == 1 ? 13 << 20 : 1 << 30)
                            .run(1, context -> {
                                BlockSparseMatrix a = build(context, model);
                                BlockSparseMatrix c = a.zeroLike(Symmetry.GENERAL);
                                long flops = c.multiply(a, a.transposed(), filtered.withGrading(true));
                                results.add(values(c));
                                if (threads > 1) {
                                    assertWithinBound(model, model.transposed(), 1, sum(0, model, 0, model), EPS, c);
                                    // The rounding of the pairs on the diagonal is unbiased, and none of them is
                                    // skipped.
                                    assertThat(c.trace()).isCloseTo(a.dot(a), within(5 * EPS));
                                    assertThat(flops).isLessThan(c.multiply(a, a.transposed(), filtered) * 9 / 10);
                                }
                            }));
        }
        assertThat(results.getFirst().re().values())
                .isDeepEqualTo(results.getLast().re().values());
    }

    @ParameterizedTest
    @MethodSource(DEVICES_AND_RANKS)
    void verbsTakeGradedMatrices(DeviceKind device, int ranks) {
        run(device, ranks, context -> {
            for (int seed = 0; seed < (ranks == 1 ? 8 : 2); seed++) {
                Draw draw = Draw.from(200L * ranks + seed);
                ElementType type = seed % 2 == 0 ? ElementType.DOUBLE : ElementType.COMPLEX_DOUBLE;
                Blocking blocks = draw.blocking(7, 1, 2, 3, 5, 13, 23, 37);
                double unit = draw.oneOf(1, 1e-140, 1e140);
                double eps = EPS * unit;
                ProcessGrid grid = draw.grid(ranks);
                BlockSparseMatrix x = operand(context, draw, grid, blocks, blocks, type, unit);
                Model before = values(x);
                assertClose(before, narrowed(x, eps), eps);
                assertThat(BlockAccess.get().isGraded(x)).isTrue();
                BlockSparseMatrix y = narrowed(operand(context, draw, grid, blocks, blocks, type, unit), eps);
                assertMeasures(draw, x, y, unit);

                Distribution other = draw.distribution(grid, blocks, blocks);
                assertVerb(x, 0, BlockSparseMatrix::copy);
                assertVerb(x, 0, matrix -> matrix.adjoint().copy());
                assertVerb(x, 0, matrix -> matrix.redistributed(other));
                assertVerb(x, eps, matrix -> matrix.withSymmetry(Symmetry.HERMITIAN));
                assertVerb(x, 1e-6 * eps, changed(matrix -> matrix.scale(-3)));
                assertVerb(x, 0, changed(matrix -> matrix.addToDiagonal(unit)));
                assertVerb(x, 0, changed(matrix -> matrix.filter(30 * eps)));
                assertVerb(x, 3 * eps, changed(matrix -> matrix.scaleAndAdd(0.5, -2, y)));
                assertVerb(x, 3 * eps, changed(matrix -> matrix.scaleAndAdd(0.5, -2, matrix)));
            }
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"CPU", "GPU"})
    void longGradedRowsTakeAVector(DeviceKind device) {
        run(device, 1, context -> {
            Draw draw = Draw.from(9);
            Blocking few = Blocking.of(23, 49, 4);
            Blocking many = draw.blocking(1500, 3, 4, 6, 26);
            BlockSparseMatrix wide = operand(context, draw, draw.grid(1), few, many, ElementType.DOUBLE, 1);
            for (BlockSparseMatrix x : List.of(wide, wide.transposed().copy())) {
                BlockSparseMatrix graded = BlockAccess.get().narrowed(x, EPS);
                BlockSparseMatrix plain = BlockAccess.get().widened(graded);
                double[] right = draw.random().doubles(x.cols()).toArray();
                double[] left = draw.random().doubles(x.rows()).toArray();
                assertThat(BlockAccess.get().isGraded(graded)).isTrue();
                assertThat(graded.times(right)).containsExactly(plain.times(right), within(1e-12));
                assertThat(graded.transposed().times(left))
                        .containsExactly(plain.transposed().times(left), within(1e-12));
            }
        });
    }

    private static UnaryOperator<BlockSparseMatrix> changed(Consumer<BlockSparseMatrix> change) {
        return matrix -> {
            BlockSparseMatrix general = matrix.withSymmetry(Symmetry.GENERAL);
            change.accept(general);
            return general;
        };
    }

    private static void assertVerb(BlockSparseMatrix x, double allowed, UnaryOperator<BlockSparseMatrix> verb) {
        assertClose(values(verb.apply(BlockAccess.get().widened(x))), verb.apply(x), allowed);
    }

    private static void assertClose(Model expected, BlockSparseMatrix matrix, double allowed) {
        Model found = values(matrix);
        double[][] sizes = norms(expected);
        double[][] errors = norms(sum(1, found, -1, expected));
        assertThat(found.re().present()).isDeepEqualTo(expected.re().present());
        found.re().forEachBlock((i, j) -> assertThat(errors[i][j]).isLessThanOrEqualTo(allowed + 1e-14 * sizes[i][j]));
    }

    private static void assertMeasures(Draw draw, BlockSparseMatrix x, BlockSparseMatrix y, double unit) {
        BlockSparseMatrix wide = BlockAccess.get().widened(x);
        Complex dot = wide.innerProduct(BlockAccess.get().widened(y));
        assertThat(x.innerProduct(y).real()).isCloseTo(dot.real(), within(1e-13 * unit * unit));
        assertThat(x.innerProduct(y).imaginary()).isCloseTo(dot.imaginary(), within(1e-13 * unit * unit));
        assertThat(x.frobeniusNorm()).isCloseTo(wide.frobeniusNorm(), within(1e-13 * unit));
        assertThat(x.maxNorm()).isCloseTo(wide.maxNorm(), within(1e-13 * unit));
        assertThat(x.diagonal()).containsExactly(wide.diagonal(), within(1e-13 * unit));
        double[] vector =
                draw.random().doubles((long) x.elementType().parts() * x.cols()).toArray();
        assertThat(x.times(vector)).containsExactly(wide.times(vector), within(1e-13 * unit));
        assertThat(x.adjoint().times(vector)).containsExactly(wide.adjoint().times(vector), within(1e-13 * unit));
    }
}
