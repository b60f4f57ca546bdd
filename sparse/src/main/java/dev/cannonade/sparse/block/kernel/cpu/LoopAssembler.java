package dev.cannonade.sparse.block.kernel.cpu;

import static dev.cannonade.core.codegen.X86.R10;
import static dev.cannonade.core.codegen.X86.R8;
import static dev.cannonade.core.codegen.X86.R9;
import static dev.cannonade.core.codegen.X86.RAX;
import static dev.cannonade.core.codegen.X86.RCX;
import static dev.cannonade.core.codegen.X86.RDI;
import static dev.cannonade.core.codegen.X86.RDX;
import static dev.cannonade.core.codegen.X86.RSI;

import dev.cannonade.core.codegen.X86;
import dev.cannonade.core.codegen.X86.Avx;
import dev.cannonade.core.codegen.X86.Memory;
import dev.cannonade.core.codegen.X86.Register;
import dev.cannonade.core.memory.Host;
import java.lang.foreign.Arena;

/// Writes one of the [BlockLoops] for AVX2, with four doubles to a vector.
///
/// A sweep takes `to`, `x`, `y`, its number of vectors and the [#masks] of the last. A transposition does four
/// columns of `x`; it takes `to`, `x`, the distance of those columns, its number of tiles, the distance of the
/// columns of `to`, and the rows by which the last tile overlaps. Both then take alpha and beta.
final class LoopAssembler {
    static final int LANES = 4;

    enum Loop {
        SCALE,
        ADD,
        DOT,
        LARGEST,
        TRANSPOSE
    }

    /// For each number of lanes: a mask of doubles, all bits but the signs, and a mask of floats.
    private static final int MASKS_BYTES = 96;

    private static final long MASKS = writeMasks();
    private static final Memory DOUBLE_MASK = new Memory(R8, 0);
    private static final Memory SIZE_BITS = new Memory(R8, 32);
    private static final Memory FLOAT_MASK = new Memory(R8, 64);

    // The arguments, where the System V convention puts them.
    private static final int TO = RDI;
    private static final int X = RSI;
    private static final int Y = RDX;
    private static final int COUNT = RCX;
    private static final Register X_STEP = new Register(RDX);
    private static final Register TO_STEP = new Register(R8);
    private static final int OVERLAP = R9;

    // The vector registers. Alpha's also takes the result.
    private static final int ALPHA = 0;
    private static final int BETA = 1;
    private static final int RESULT = 0;
    private static final int ANY_NAN = 1;
    private static final int VALUE = 2;
    private static final int OTHER = 3;
    private static final int TILE = 4;
    private static final int HALF_TURNED = 8;

    private static final int UNORDERED = 3;
    private static final int LOW_HALVES = 0x20;
    private static final int HIGH_HALVES = 0x31;
    private static final int SWAPPED = 1;

    private final X86 code = new X86();
    private final Encoding out;
    private final Encoding inX;
    private final Encoding inY;

    LoopAssembler(Encoding out, Encoding inX, Encoding inY) {
        this.out = out;
        this.inX = inX;
        this.inY = inY;
    }

    private static long writeMasks() {
        long masks = Arena.global().allocate(LANES * MASKS_BYTES, 32).address();
        for (int last = 0; last < LANES; last++) {
            for (int lane = 0; lane < LANES; lane++) {
                long of = masks + (long) last * MASKS_BYTES;
                Host.setLong(of, lane, lane <= last ? -1 : 0);
                Host.setLong(of + 32, lane, Long.MAX_VALUE);
                Host.setInt(of + 64, lane, lane <= last ? -1 : 0);
            }
        }
        return masks;
    }

    /// The address of the masks for the last vector of an array.
    static long masks(int length) {
        return MASKS + (long) MASKS_BYTES * ((length - 1) & (LANES - 1));
    }

    X86 write(Loop loop) {
        if (loop == Loop.DOT || loop == Loop.LARGEST) {
            compute(Avx.VXORPD, RESULT, RESULT, RESULT);
            compute(Avx.VXORPD, ANY_NAN, ANY_NAN, ANY_NAN);
        } else {
            compute(Avx.VBROADCASTSD, ALPHA, 0, ALPHA);
            compute(Avx.VBROADCASTSD, BETA, 0, BETA);
        }
        if (loop == Loop.TRANSPOSE) {
            transposeTiles();
        } else {
            code.allButLast(COUNT, () -> {
                step(loop, false);
                code.address(TO, new Memory(TO, LANES * out.bytes));
                code.address(X, new Memory(X, LANES * inX.bytes));
                code.address(Y, new Memory(Y, LANES * inY.bytes));
            });
            step(loop, true);
        }
        if (loop == Loop.DOT) {
            acrossLanes(code, Avx.VADDPD, RESULT, VALUE);
        } else if (loop == Loop.LARGEST) {
            acrossLanes(code, Avx.VMAXPD, RESULT, VALUE);
            acrossLanes(code, Avx.VORPD, ANY_NAN, VALUE);
            compute(Avx.VORPD, RESULT, RESULT, ANY_NAN);
        }
        code.leave();
        return code;
    }

    private void step(Loop loop, boolean last) {
        load(inX, VALUE, X);
        switch (loop) {
            case DOT -> {
                load(inY, OTHER, Y);
                compute(Avx.VMULPD, VALUE, VALUE, OTHER);
            }
            case LARGEST -> code.avx(Avx.VANDPD, true, VALUE, VALUE, SIZE_BITS);
            default -> compute(Avx.VMULPD, VALUE, VALUE, ALPHA);
        }
        if (loop == Loop.ADD) {
            load(inY, OTHER, Y);
            compute(Avx.VMULPD, OTHER, OTHER, BETA);
            compute(Avx.VADDPD, VALUE, VALUE, OTHER);
        }
        if (last) {
            code.avx(Avx.VANDPD, true, VALUE, VALUE, DOUBLE_MASK);
        }
        switch (loop) {
            case DOT -> compute(Avx.VADDPD, RESULT, RESULT, VALUE);
            case LARGEST -> {
                compute(Avx.VMAXPD, RESULT, RESULT, VALUE);
                compute(Avx.VCMPPD, VALUE, VALUE, VALUE, UNORDERED);
                compute(Avx.VORPD, ANY_NAN, ANY_NAN, VALUE);
            }
            default -> store(VALUE, last);
        }
    }

    /// Combines the four lanes of a vector, into the first.
    static void acrossLanes(X86 code, Avx operation, int vector, int spare) {
        code.avx(Avx.VPERM2F128, true, spare, vector, new Register(vector), SWAPPED);
        code.avx(operation, true, vector, vector, new Register(spare));
        code.avx(Avx.VSHUFPD, true, spare, vector, new Register(vector), SWAPPED);
        code.avx(operation, true, vector, vector, new Register(spare));
    }

    private void transposeTiles() {
        code.allButLast(COUNT, () -> {
            transposeTile();
            code.address(X, new Memory(X, LANES * inX.bytes));
        });
        for (int each = 0; each < inX.bytes; each++) {
            code.subtract(X, new Register(OVERLAP));
        }
        code.move(R10, TO_STEP);
        code.multiply(R10, new Register(OVERLAP));
        code.subtract(TO, new Register(R10));
        transposeTile();
    }

    /// It leaves `TO` at the next tile.
    private void transposeTile() {
        code.move(RAX, new Register(X));
        for (int col = 0; col < LANES; col++) {
            load(inX, TILE + col, RAX);
            compute(Avx.VMULPD, TILE + col, TILE + col, ALPHA);
            code.add(RAX, X_STEP);
        }
        for (int col = 0; col < LANES; col += 2) {
            compute(Avx.VUNPCKLPD, HALF_TURNED + col, TILE + col, TILE + col + 1);
            compute(Avx.VUNPCKHPD, HALF_TURNED + col + 1, TILE + col, TILE + col + 1);
        }
        for (int row = 0; row < LANES; row++) {
            compute(
                    Avx.VPERM2F128,
                    VALUE,
                    HALF_TURNED + row % 2,
                    HALF_TURNED + 2 + row % 2,
                    row < 2 ? LOW_HALVES : HIGH_HALVES);
            store(VALUE, false);
            code.add(TO, TO_STEP);
        }
    }

    private void load(Encoding in, int vector, int pointer) {
        load(code, in, vector, new Memory(pointer, 0));
    }

    /// Loads four numbers as doubles.
    static void load(X86 code, Encoding in, int vector, Memory from) {
        switch (in) {
            case DOUBLE -> code.avx(Avx.VMOVUPS, true, vector, 0, from);
            case FLOAT -> code.avx(Avx.VCVTPS2PD, true, vector, 0, from);
            case SHORT -> {
                code.avx(Avx.VPMOVSXWD, false, vector, 0, from);
                code.avx(Avx.VCVTDQ2PD, true, vector, 0, new Register(vector));
            }
        }
    }

    private void store(int vector, boolean masked) {
        Memory to = new Memory(TO, 0);
        boolean wide = out == Encoding.DOUBLE;
        if (out == Encoding.SHORT) {
            compute(Avx.VCVTPD2DQ, vector, 0, vector);
            code.avx(Avx.VPACKSSDW, false, vector, vector, new Register(vector));
            code.avx(Avx.VMOVQ_STORE, false, vector, 0, to);
            return;
        }
        if (!wide) {
            compute(Avx.VCVTPD2PS, vector, 0, vector);
        }
        if (masked) {
            code.avx(Avx.VMOVUPS, wide, OTHER, 0, wide ? DOUBLE_MASK : FLOAT_MASK);
            code.avx(wide ? Avx.VMASKMOVPD_STORE : Avx.VMASKMOVPS_STORE, wide, vector, OTHER, to);
        } else {
            code.avx(Avx.VMOVUPS_STORE, wide, vector, 0, to);
        }
    }

    private void compute(Avx instruction, int to, int left, int right, int... immediate) {
        code.avx(instruction, true, to, left, new Register(right), immediate);
    }
}
