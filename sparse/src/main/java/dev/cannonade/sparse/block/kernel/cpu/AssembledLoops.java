package dev.cannonade.sparse.block.kernel.cpu;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import org.jspecify.annotations.Nullable;

/// The [BlockLoops] as the machine code of [LoopAssembler] and [GemvAssembler]. The JIT does not vectorise loops over
/// native memory, and a solve of a few seconds would spend much of them in its slower tiers.
final class AssembledLoops implements BlockLoops {
    /// A loop is short and never calls back, so the thread need not leave the JVM's state for it.
    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(
                            JAVA_DOUBLE,
                            JAVA_LONG,
                            JAVA_LONG,
                            JAVA_LONG,
                            JAVA_LONG,
                            JAVA_LONG,
                            JAVA_LONG,
                            JAVA_LONG,
                            JAVA_DOUBLE,
                            JAVA_DOUBLE),
                    Linker.Option.critical(false));

    private static final int LANES = LoopAssembler.LANES;

    private static final int ENCODINGS = 3;
    private static final int VARIANTS = ENCODINGS * ENCODINGS * ENCODINGS;

    private final ScalarLoops scalar = new ScalarLoops();
    private final @Nullable MemorySegment[] written = new MemorySegment[LoopAssembler.Loop.values().length * VARIANTS];
    private final @Nullable MemorySegment[] gemvs = new MemorySegment[2 * ENCODINGS * STRIP / LANES];

    @Override
    public void scale(Encoding out, long to, double alpha, Encoding in, long x, int length) {
        sweep(code(LoopAssembler.Loop.SCALE, out, in, in), to, x, x, length, alpha, 0);
    }

    @Override
    public void add(
            Encoding out, long to, double alpha, Encoding inX, long x, double beta, Encoding inY, long y, int length) {
        sweep(code(LoopAssembler.Loop.ADD, out, inX, inY), to, x, y, length, alpha, beta);
    }

    @Override
    public double dot(Encoding inX, long x, Encoding inY, long y, int length) {
        return sweep(code(LoopAssembler.Loop.DOT, inX, inX, inY), 0, x, y, length, 0, 0);
    }

    @Override
    public double largest(Encoding in, long x, int length) {
        return sweep(code(LoopAssembler.Loop.LARGEST, in, in, in), 0, x, x, length, 0, 0);
    }

    @Override
    public void gemv(
            boolean transposed, long y, double alpha, Encoding in, long a, int rows, int cols, long x, long later) {
        for (int first = 0; first < rows; first += STRIP) {
            int height = Math.min(STRIP, rows - first);
            call(
                    gemvCode(transposed, in, (height + LANES - 1) / LANES),
                    (transposed ? x : y) + (long) Double.BYTES * first,
                    a + (long) in.bytes * first,
                    transposed ? y : x,
                    cols,
                    LoopAssembler.masks(height),
                    (long) in.bytes * rows,
                    later + (long) in.bytes * first,
                    alpha,
                    0);
        }
    }

    private MemorySegment gemvCode(boolean transposed, Encoding in, int vectors) {
        int at = 2 * ((vectors - 1) * ENCODINGS + in.index()) + (transposed ? 1 : 0);
        MemorySegment code = gemvs[at];
        if (code == null) {
            code = new GemvAssembler(in, vectors).write(transposed).load();
            gemvs[at] = code;
        }
        return code;
    }

    /// The last tile of either direction overlaps the one before.
    @Override
    public void transpose(
            Encoding out, long to, int pitch, double alpha, Encoding in, long x, int xPitch, int rows, int cols) {
        if (out != Encoding.SHORT && ((rows == 1 && xPitch == 1) || (cols == 1 && pitch == 1))) {
            scale(out, to, alpha, in, x, rows * cols);
            return;
        }
        if (rows < LANES || cols < LANES) {
            scalar.transpose(out, to, pitch, alpha, in, x, xPitch, rows, cols);
            return;
        }
        MemorySegment code = code(LoopAssembler.Loop.TRANSPOSE, out, in, in);
        long step = (long) xPitch * in.bytes;
        for (int next = 0; next < cols; next += LANES) {
            long col = Math.min(next, cols - LANES);
            call(
                    code,
                    to + col * out.bytes,
                    x + col * step,
                    step,
                    Math.ceilDiv(rows, LANES),
                    (long) pitch * out.bytes,
                    -rows & (LANES - 1),
                    0,
                    alpha,
                    0);
        }
    }

    /// Threads may race to fill the table: any of their copies will do.
    @SuppressWarnings("EnumOrdinal")
    private MemorySegment code(LoopAssembler.Loop loop, Encoding out, Encoding inX, Encoding inY) {
        int at = loop.ordinal() * VARIANTS + (out.index() * ENCODINGS + inX.index()) * ENCODINGS + inY.index();
        MemorySegment code = written[at];
        if (code == null) {
            code = new LoopAssembler(out, inX, inY).write(loop).load();
            written[at] = code;
        }
        return code;
    }

    private static double sweep(MemorySegment code, long to, long x, long y, int length, double alpha, double beta) {
        return call(code, to, x, y, Math.ceilDiv(length, LANES), LoopAssembler.masks(length), 0, 0, alpha, beta);
    }

    private static double call(
            MemorySegment code,
            long first,
            long second,
            long third,
            long vectors,
            long fifth,
            long sixth,
            long seventh,
            double alpha,
            double beta) {
        try {
            return (double) CALL.invokeExact(code, first, second, third, vectors, fifth, sixth, seventh, alpha, beta);
        } catch (Throwable t) {
            throw new LinkageError("a generated loop could not be called", t);
        }
    }
}
