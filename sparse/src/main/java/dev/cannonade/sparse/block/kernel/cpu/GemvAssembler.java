package dev.cannonade.sparse.block.kernel.cpu;

import static dev.cannonade.core.codegen.X86.R8;
import static dev.cannonade.core.codegen.X86.R9;
import static dev.cannonade.core.codegen.X86.RAX;
import static dev.cannonade.core.codegen.X86.RCX;
import static dev.cannonade.core.codegen.X86.RDI;
import static dev.cannonade.core.codegen.X86.RDX;
import static dev.cannonade.core.codegen.X86.RSI;
import static dev.cannonade.core.codegen.X86.RSP;
import static dev.cannonade.sparse.block.kernel.cpu.LoopAssembler.LANES;

import dev.cannonade.core.codegen.X86;
import dev.cannonade.core.codegen.X86.Avx;
import dev.cannonade.core.codegen.X86.Memory;
import dev.cannonade.core.codegen.X86.Register;

/// Writes [BlockLoops#gemv] for one strip of rows, for AVX2. The strip's part of y stays in registers, or that of x
/// if the block is transposed.
///
/// The code takes that part, the strip, the other vector, the number of columns, the [LoopAssembler#masks] of the
/// strip's height, the distance of its columns, the strip to prefetch, and alpha.
final class GemvAssembler {
    // The arguments, where the System V convention puts them.
    private static final int HELD = RDI;
    private static final int A = RSI;
    private static final int STREAMED = RDX;
    private static final int COLS = RCX;
    private static final int MASKS = R8;
    private static final Register A_STEP = new Register(R9);
    private static final Memory LATER_ON_STACK = new Memory(RSP, Long.BYTES);

    private static final int LATER = RAX;
    private static final int LINE_BYTES = 64;

    // The vector registers.
    private static final int ALPHA = 0;
    private static final int MASK = 1;
    private static final int VALUE = 2;
    private static final int COLUMN = 3;
    private static final int STRIP = 4;

    private final X86 code = new X86();
    private final Encoding in;
    private final int last;

    GemvAssembler(Encoding in, int vectors) {
        this.in = in;
        last = vectors - 1;
    }

    X86 write(boolean transposed) {
        compute(Avx.VBROADCASTSD, ALPHA, 0, ALPHA);
        code.avx(Avx.VMOVUPS, true, MASK, 0, new Memory(MASKS, 0));
        for (int v = 0; v <= last; v++) {
            code.avx(v < last ? Avx.VMOVUPS : Avx.VMASKMOVPD, true, STRIP + v, v < last ? 0 : MASK, held(v));
            if (transposed) {
                compute(Avx.VMULPD, STRIP + v, STRIP + v, ALPHA);
            }
        }
        code.move(LATER, LATER_ON_STACK);
        int nextColumn = code.label();
        for (int at = 0; at < (last + 1) * LANES * in.bytes; at += LINE_BYTES) {
            code.prefetch(new Memory(LATER, at));
        }
        if (transposed) {
            addDot();
        } else {
            addColumn();
        }
        code.add(A, A_STEP);
        code.add(LATER, A_STEP);
        code.address(STREAMED, new Memory(STREAMED, Double.BYTES));
        code.decrement(COLS);
        code.repeatUnlessZero(nextColumn);
        for (int v = 0; !transposed && v <= last; v++) {
            code.avx(
                    v < last ? Avx.VMOVUPS_STORE : Avx.VMASKMOVPD_STORE, true, STRIP + v, v < last ? 0 : MASK, held(v));
        }
        code.leave();
        return code;
    }

    private void addColumn() {
        code.avx(Avx.VBROADCASTSD, true, COLUMN, 0, new Memory(STREAMED, 0));
        compute(Avx.VMULPD, COLUMN, COLUMN, ALPHA);
        for (int v = 0; v <= last; v++) {
            multiply(VALUE, v, COLUMN);
            compute(Avx.VADDPD, STRIP + v, STRIP + v, VALUE);
        }
    }

    private void addDot() {
        for (int v = 0; v <= last; v++) {
            int term = v == 0 ? COLUMN : VALUE;
            multiply(term, v, STRIP + v);
            if (v == last) {
                compute(Avx.VANDPD, term, term, MASK);
            }
            if (v > 0) {
                compute(Avx.VADDPD, COLUMN, COLUMN, term);
            }
        }
        LoopAssembler.acrossLanes(code, Avx.VADDPD, COLUMN, VALUE);
        code.avx(Avx.VBROADCASTSD, true, VALUE, 0, new Memory(STREAMED, 0));
        compute(Avx.VADDPD, COLUMN, COLUMN, VALUE);
        code.avx(Avx.VMOVQ_STORE, false, COLUMN, 0, new Memory(STREAMED, 0));
    }

    /// `to` = vector `v` of the column, times `factor`.
    private void multiply(int to, int v, int factor) {
        LoopAssembler.load(code, in, to, new Memory(A, v * LANES * in.bytes));
        compute(Avx.VMULPD, to, to, factor);
    }

    private static Memory held(int v) {
        return new Memory(HELD, v * LANES * Double.BYTES);
    }

    private void compute(Avx instruction, int to, int left, int right) {
        code.avx(instruction, true, to, left, new Register(right));
    }
}
