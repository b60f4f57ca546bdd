package dev.cannonade.sparse.block;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cannonade.comm.Context;
import dev.cannonade.core.Complex;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.device.cpu.Simd;
import dev.cannonade.core.testing.Environment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/// Reaches the variants and the limits of the tuned kernels, which small random products do not.
@Timeout(300)
class KernelTest {
    private static void assertProduct(
            Context context, long seed, Blocking m, Blocking k, Blocking n, double occupancy) {
        SplittableRandom random = new SplittableRandom(seed);
        Reference a = Reference.random(random, m, k, occupancy, 2);
        Reference b = Reference.random(random, k, n, occupancy, 2);
        Reference old = Reference.random(random, m, n, 0.3, 0);
        MultiplyOptions options = MultiplyOptions.DEFAULT
                .withAlpha(-1.5)
                .withBeta((double) (seed % 2))
                .withFilter(0.01);
        try (BlockSparseMatrix c = old.build(context)) {
            c.multiply(a.build(context), b.build(context), options);
            old.multiply(a, b, options).c().assertMatches(c, 1e-11);
        }
    }

    private static void everySize(Context context, int largest) {
        Blocking all = Blocking.of(IntStream.rangeClosed(1, largest).toArray());
        assertProduct(context, 1, all, Blocking.of(1, 2, 3, 4, 7, 9), all, 0.8);
    }

    @ParameterizedTest
    @EnumSource(names = {"CPU", "GPU"})
    void everyBlockSizeUpTo50AndSomeLargeOnes(DeviceKind device) {
        Draw.on(device).run(1, context -> {
            everySize(context, 50);
            assertProduct(context, 2, Blocking.of(65, 130, 3), Blocking.of(200, 33, 64), Blocking.of(97, 1, 64), 1);
        });
    }

    @ParameterizedTest
    @CsvSource({"64,false", "128,false", "256,false", "512,false", "256,true", "512,true"})
    void everyVectorWidthUpToTheHardwares(int bits, boolean machineCode) {
        onCpuWith(bits, machineCode, context -> everySize(context, machineCode ? 37 : 19));
    }

    private static void onCpuWith(int bits, boolean machineCode, Consumer<Context> test) {
        int lanes = machineCode ? Simd.machineCodeLanes() : Simd.lanes();
        assumeTrue(lanes > 0, "this processor runs no generated machine code");
        Environment.withSetting(
                "vector-bits",
                Integer.toString(Math.min(bits, Double.SIZE * lanes)),
                () -> Environment.withSetting(
                        "machine-code",
                        Boolean.toString(machineCode),
                        () -> Draw.on(DeviceKind.CPU).run(1, test)));
    }

    @ParameterizedTest
    @EnumSource(ElementType.class)
    void machineCodeGivesTheBitsOfTheVectorApi(ElementType type) {
        Blocking sizes = Blocking.of(1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 23, 33, 70);
        List<double[]> results = new ArrayList<>();
        Consumer<Context> square = context -> {
            SplittableRandom random = new SplittableRandom(7);
            BlockSparseMatrix a =
                    twisted(Reference.random(random, sizes, sizes, 0.7, 2).build(context), type);
            results.add(values(a.times(a)));
        };
        onCpuWith(256, false, square);
        onCpuWith(256, true, square);
        onCpuWith(512, true, square);
        assertThat(results)
                .hasSize(3)
                .allMatch(values -> values.length > 0 && Arrays.equals(values, results.getFirst()));
    }

    /** A copy in another type, with imaginary parts if that has any. */
    private static BlockSparseMatrix twisted(BlockSparseMatrix real, ElementType type) {
        BlockSparseMatrix copy = real.converted(type);
        copy.scale(type.isComplex() ? new Complex(0.6, 0.8) : Complex.of(1));
        return copy;
    }

    private static double[] values(BlockSparseMatrix matrix) {
        try (LocalBlocks blocks = matrix.localBlocks()) {
            return IntStream.range(0, blocks.count())
                    .mapToObj(blocks::get)
                    .flatMapToDouble(DoubleStream::of)
                    .toArray();
        }
    }

    @Test
    void theGpuWithoutTensorCores() {
        Environment.withSetting(
                "tensor-cores",
                "false",
                () -> specialised(context -> {
                    assertProduct(context, 3, Blocking.of(13, 5, 5), Blocking.of(13, 5, 2), Blocking.of(23, 23), 1);
                }));
    }

    /** Enough block columns for several groups, and a ragged last block. */
    @ParameterizedTest
    @CsvSource({"23,1", "32,1", "13 5 5,1", "5,1", "16,1", "50 4,1", "23,2", "5,3", "13 5 5,4", "23,6"})
    void gpuKernelsCompiledForTheirBlockSizes(String list, int ranks) {
        Blocking sizes = Blocking.of(
                Stream.of(list.split(" ", -1)).mapToInt(Integer::parseInt).toArray());
        Blocking ragged = sizes.repeatTo(811);
        specialised(ranks, context -> assertProduct(context, sizes.length(), ragged, ragged, ragged, 0.3));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
    void bothGpuKernelsGiveTheSameBits(int seed) {
        SplittableRandom random = new SplittableRandom(seed);
        Blocking[] sizes = Stream.generate(() -> Blocking.of(random.ints(random.nextInt(1, 4), 1, 5 * seed + 3)
                                .toArray())
                        .repeatTo(random.nextInt(100, 700)))
                .limit(3)
                .toArray(Blocking[]::new);
        Reference left = Reference.random(random, sizes[0], sizes[1], random.nextDouble(0.1, 1), 2);
        Reference right = Reference.random(random, sizes[1], sizes[2], random.nextDouble(0.1, 1), 2);
        ElementType type = List.of(ElementType.values()).get(seed % 4);
        List<double[]> results = new ArrayList<>();
        Consumer<Context> product = context -> {
            BlockSparseMatrix a = twisted(left.build(context), type);
            results.add(values(a.times(twisted(right.build(context), type), MultiplyOptions.DEFAULT.withFilter(0.01))));
        };
        specialised(product);
        Draw.on(DeviceKind.GPU).run(1, product);
        assertThat(results.getFirst()).isNotEmpty().isEqualTo(results.getLast());
    }

    @Test
    void theGpuWithoutBulkCopies() {
        Blocking ragged = Blocking.of(23, 5).repeatTo(411);
        Environment.withSetting(
                "bulk-copies",
                "false",
                () -> specialised(context -> assertProduct(context, 5, ragged, ragged, ragged, 0.5)));
    }

    /** A group of B that needs several passes, and rows that go round the ring many times. */
    @Test
    void longRowsThroughSharedMemory() {
        Blocking block = Blocking.of(23);
        specialised(context -> assertProduct(context, 8, block.repeat(3), block.repeat(640), block.repeat(28), 0.9));
    }

    private static void specialised(Consumer<Context> test) {
        specialised(1, test);
    }

    private static void specialised(int ranks, Consumer<Context> test) {
        Environment.withSetting(
                "specialise-flops", "0", () -> Draw.on(DeviceKind.GPU).run(ranks, test));
    }

    @ParameterizedTest
    @EnumSource(names = {"CPU", "GPU"})
    void longRowsAndOperandsLargerThanTheCache(DeviceKind device) {
        Draw.on(device).run(1, context -> {
            assertProduct(
                    context,
                    4,
                    Blocking.of(5, 1, 13),
                    Blocking.of(2, 1).repeat(700),
                    Blocking.of(3).repeat(70),
                    0.9);
            assertProduct(
                    context,
                    6,
                    Blocking.of(5, 1),
                    Blocking.of(23).repeat(300),
                    Blocking.of(23).repeat(40),
                    0.8);
        });
    }

    /** More block columns than the GPU's symbolic kernel marks at a time. */
    @ParameterizedTest
    @EnumSource(names = {"CPU", "GPU"})
    void aVeryLargeAndVerySparseSquare(DeviceKind device) {
        int n = 300_000;
        int[] offsets = {1, 40, 270_000};
        Draw.on(device).run(1, context -> {
            Blocking ones = Blocking.of(1).repeat(n);
            BlockBuilder a = BlockSparseMatrix.builder(context, ones, ones);
            BlockBuilder expected = BlockSparseMatrix.builder(context, ones, ones);
            for (int i = 0; i < n; i++) {
                for (int first : offsets) {
                    int k = (i + first) % n;
                    a.addElement(i, k, 1 + i % 7);
                    for (int second : offsets) {
                        expected.addElement(i, (k + second) % n, (1 + i % 7) * (1 + k % 7));
                    }
                }
            }
            BlockSparseMatrix matrix = a.build();
            BlockSparseMatrix square = matrix.times(matrix);
            assertThat(square.blockCount()).isEqualTo(6L * n);
            square.add(-1, expected.build());
            assertThat(square.maxNorm()).isZero();
        });
    }
}
