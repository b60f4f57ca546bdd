package dev.cannonade.sparse.block.kernel.cpu;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cannonade.core.device.cpu.Simd;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.ObjLongConsumer;
import org.junit.jupiter.api.Test;

class BlockLoopsTest {
    private static final int BYTES = 16 << 10;

    private final SplittableRandom random = new SplittableRandom(1);

    @Test
    void machineCodeGivesTheBitsOfThePlainLoopsAndWritesNothingElse() {
        assumeTrue(Simd.machineCodeLanes() > 0, "no machine code here");
        BlockLoops plain = new ScalarLoops();
        BlockLoops fast = new AssembledLoops();
        for (int draw = 0; draw < 600; draw++) {
            try (Arena arena = Arena.ofConfined()) {
                Encoding out = any();
                Encoding inX = any();
                Encoding inY = any();
                int rows = 1 + random.nextInt(30);
                int cols = 1 + random.nextInt(30);
                int length = rows * cols;
                long x = numbers(arena, inX);
                long y = numbers(arena, inY);
                double alpha = random.nextDouble(-2, 2);
                // The last four shorts are filled up, with zeros or not.
                int padded = out == Encoding.SHORT ? Math.ceilDiv(length, 4) * 4 : length;

                assertSame(
                        plain, fast, out, length, padded, (loops, to) -> loops.scale(out, to, alpha, inX, x, length));
                assertSame(
                        plain,
                        fast,
                        out,
                        length,
                        padded,
                        (loops, to) -> loops.add(out, to, alpha, inX, x, -0.3, inY, y, length));
                assertSame(
                        plain,
                        fast,
                        out,
                        0,
                        0,
                        (loops, to) -> loops.transpose(out, to, cols + 2, alpha, inX, x, rows + 1, rows, cols));
                assertThat(fast.dot(inX, x, inY, y, length)).isEqualTo(plain.dot(inX, x, inY, y, length));
                assertThat(fast.largest(inX, x, length)).isEqualTo(plain.largest(inX, x, length));

                if (inX != Encoding.SHORT) {
                    inX.set(x, length, Double.NaN);
                    assertThat(fast.largest(inX, x, length)).isFinite();
                    assertThat(fast.dot(inX, x, inY, y, length)).isFinite();
                    inX.set(x, random.nextInt(length), Double.NaN);
                    assertThat(fast.largest(inX, x, length)).isNaN();
                }
            }
        }
    }

    @Test
    void gemvGivesThoseBitsTooAndIgnoresWhatLiesBesideItsOperands() {
        assumeTrue(Simd.machineCodeLanes() > 0, "no machine code here");
        BlockLoops plain = new ScalarLoops();
        BlockLoops fast = new AssembledLoops();
        for (int draw = 0; draw < 600; draw++) {
            try (Arena arena = Arena.ofConfined()) {
                Encoding in = any();
                boolean transposed = random.nextBoolean();
                int rows = 1 + random.nextInt(75);
                int cols = 1 + random.nextInt(12);
                double alpha = random.nextDouble(-2, 2);
                long a = numbers(arena, in);
                long x = numbers(arena, Encoding.DOUBLE);
                in.set(a, (long) rows * cols, Double.NaN);
                Encoding.DOUBLE.set(x, transposed ? rows : cols, Double.NaN);
                assertSame(plain, fast, Encoding.DOUBLE, 0, 0, (loops, y) -> {
                    loops.gemv(transposed, y, alpha, in, a, rows, cols, x, 0);
                    loops.gemv(transposed, y, 1, in, a, rows, cols, x, a);
                });
            }
        }
    }

    private Encoding any() {
        return List.of(Encoding.values()).get(random.nextInt(3));
    }

    private long numbers(Arena arena, Encoding encoding) {
        long array = arena.allocate(BYTES).address() + encoding.bytes;
        for (int i = 0; i < 1000; i++) {
            encoding.set(array, i, random.nextDouble(-9000, 9000));
        }
        return array;
    }

    /** The numbers from `free` up to `endOfFree` may differ. */
    private static void assertSame(
            BlockLoops plain,
            BlockLoops fast,
            Encoding out,
            int free,
            int endOfFree,
            ObjLongConsumer<BlockLoops> write) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment expected = arena.allocate(BYTES).fill((byte) 7);
            MemorySegment found = arena.allocate(BYTES).fill((byte) 7);
            write.accept(plain, expected.address());
            write.accept(fast, found.address());
            found.asSlice((long) free * out.bytes, (long) (endOfFree - free) * out.bytes)
                    .fill((byte) 7);
            assertThat(found.toArray(JAVA_BYTE)).isEqualTo(expected.toArray(JAVA_BYTE));
        }
    }
}
