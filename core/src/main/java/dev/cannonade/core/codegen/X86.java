package dev.cannonade.core.codegen;

import dev.cannonade.core.natives.MachineCode;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.MemorySegment;

/// Encodes the few x86-64 instructions that kernels need, after volume 2 of Intel's Software Developer's Manual.
///
/// Integer instructions work on 64 bits. Vector instructions get the EVEX prefix of AVX-512 at 64 bytes, and the
/// VEX prefix of AVX2 below that.
public final class X86 {
    public static final int RAX = 0;
    public static final int RCX = 1;
    public static final int RDX = 2;
    public static final int RBX = 3;
    public static final int RSP = 4;

    public static final int RSI = 6;
    public static final int RDI = 7;
    public static final int R8 = 8;
    public static final int R9 = 9;
    public static final int R10 = 10;
    public static final int R11 = 11;

    private static final int NO_INDEX = RSP;

    // The opcode maps, and the prefixes that VEX and EVEX fold into two bits.
    private static final int MAP_0F = 1;
    private static final int MAP_0F38 = 2;
    private static final int MAP_0F3A = 3;
    private static final int PREFIX_66 = 1;
    private static final int PREFIX_F3 = 2;
    private static final int PREFIX_F2 = 3;

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    /// The second operand of an instruction.
    public sealed interface Operand {}

    /// A register, general or vector as the instruction has it.
    public record Register(int number) implements Operand {}

    /// The memory at `base + index + offset`.
    public record Memory(int base, int index, int offset) implements Operand {
        /// The memory at `base + offset`.
        public Memory(int base, int offset) {
            this(base, NO_INDEX, offset);
        }
    }

    /// What a vector instruction works on: `bytes` of floats if `single`, or else of doubles. If `masked`, loads
    /// and stores touch only the lanes of [#setMask].
    public record Lanes(int bytes, boolean single, boolean masked) {
        /// The size of one number.
        public int elementBytes() {
            return single ? Float.BYTES : Double.BYTES;
        }
    }

    /// Instructions of AVX2, by their mnemonics. One that ends in `_STORE` writes its last operand.
    public enum Avx {
        VADDPD(MAP_0F, PREFIX_66, 0x58),
        VANDPD(MAP_0F, PREFIX_66, 0x54),
        VBROADCASTSD(MAP_0F38, PREFIX_66, 0x19),
        VCMPPD(MAP_0F, PREFIX_66, 0xc2),
        VCVTDQ2PD(MAP_0F, PREFIX_F3, 0xe6),
        VCVTPD2DQ(MAP_0F, PREFIX_F2, 0xe6),
        VCVTPD2PS(MAP_0F, PREFIX_66, 0x5a),
        VCVTPS2PD(MAP_0F, 0, 0x5a),
        VMASKMOVPD(MAP_0F38, PREFIX_66, 0x2d),
        VMASKMOVPD_STORE(MAP_0F38, PREFIX_66, 0x2f),
        VMASKMOVPS_STORE(MAP_0F38, PREFIX_66, 0x2e),
        VMAXPD(MAP_0F, PREFIX_66, 0x5f),
        VMOVQ_STORE(MAP_0F, PREFIX_66, 0xd6),
        VMOVUPS(MAP_0F, 0, 0x10),
        VMOVUPS_STORE(MAP_0F, 0, 0x11),
        VMULPD(MAP_0F, PREFIX_66, 0x59),
        VORPD(MAP_0F, PREFIX_66, 0x56),
        VPACKSSDW(MAP_0F, PREFIX_66, 0x6b),
        VPERM2F128(MAP_0F3A, PREFIX_66, 0x06),
        VPMOVSXWD(MAP_0F38, PREFIX_66, 0x23),
        VSHUFPD(MAP_0F, PREFIX_66, 0xc6),
        VUNPCKHPD(MAP_0F, PREFIX_66, 0x15),
        VUNPCKLPD(MAP_0F, PREFIX_66, 0x14),
        VXORPD(MAP_0F, PREFIX_66, 0x57);

        private final int map;
        private final int prefix;
        private final int opcode;

        Avx(int map, int prefix, int opcode) {
            this.map = map;
            this.prefix = prefix;
            this.opcode = opcode;
        }
    }

    /// An instruction on 32 bytes if `wide`, and otherwise on 16. `second` is 0 for one with two operands.
    public void avx(Avx instruction, boolean wide, int first, int second, Operand last, int... immediate) {
        vex(instruction.map, instruction.prefix, false, wide, instruction.opcode, first, second, last);
        emit(immediate);
    }

    /// `to` = the address of `place`. It keeps the flags.
    public void address(int to, Memory place) {
        integer(to, place, 0x8d);
    }

    /// Runs the code of `body` one time fewer than `counter` says, which must be 1 or more, and clears that.
    public void allButLast(int counter, Runnable body) {
        int start = label();
        body.run();
        byte[] written = out.toByteArray();
        out.reset();
        out.write(written, 0, start);
        emit(0xe9);
        emitInt(written.length - start);
        int again = label();
        out.write(written, start, written.length - start);
        decrement(counter);
        repeatUnlessZero(again);
    }

    /// The address of a copy of the code that may run.
    public MemorySegment load() {
        return MachineCode.load(out.toByteArray());
    }

    /// `to = from`.
    public void move(int to, Operand from) {
        integer(to, from, 0x8b);
    }

    /// `to += from`.
    public void add(int to, Operand from) {
        integer(to, from, 0x03);
    }

    /// `to -= from`.
    public void subtract(int to, Operand from) {
        integer(to, from, 0x2b);
    }

    /// `to *= from`.
    public void multiply(int to, Operand from) {
        integer(to, from, 0x0f, 0xaf);
    }

    /// Sets the flags from `left - right`.
    public void compare(int left, Operand right) {
        integer(left, right, 0x3b);
    }

    /// Subtracts 1, and sets the flags.
    public void decrement(int register) {
        integer(1, new Register(register), 0xff);
    }

    /// Asks for a line in the first-level cache. No address faults.
    public void prefetch(Memory line) {
        integer(1, line, 0x0f, 0x18);
    }

    /// Saves one of the first eight registers on the stack.
    public void push(int register) {
        emit(0x50 + register);
    }

    /// Undoes [#push].
    public void pop(int register) {
        emit(0x58 + register);
    }

    /// The place of the next instruction, to jump back to.
    public int label() {
        return out.size();
    }

    /// Jumps back to a label, unless the flags say zero.
    public void repeatUnlessZero(int label) {
        emit(0x0f, 0x85);
        emitInt(label - out.size() - Integer.BYTES);
    }

    /// Returns, with the upper halves of the vector registers cleared as the callers' SSE code needs.
    public void leave() {
        emit(0xc5, 0xf8, 0x77, 0xc3);
    }

    /// Takes the low 16 bits of a general register as the mask of lanes. AVX-512 only.
    public void setMask(int register) {
        vex(MAP_0F, 0, false, false, 0x92, 1, 0, new Register(register));
    }

    /// Loads a vector. What is not loaded becomes zero.
    public void load(Lanes lanes, int vector, Memory from) {
        transfer(lanes, 0x10, vector, from, lanes.masked() ? 0x81 : 0);
    }

    /// Stores a vector.
    public void store(Lanes lanes, int vector, Memory to) {
        transfer(lanes, 0x11, vector, to, lanes.masked() ? 1 : 0);
    }

    private void transfer(Lanes lanes, int opcode, int vector, Memory memory, int masking) {
        if (lanes.bytes() == 64) {
            evex(MAP_0F, lanes.single() ? 0 : PREFIX_66, lanes, masking, opcode, vector, 0, memory);
            operand(vector, memory, lanes.bytes());
        } else {
            int prefix = lanes.bytes() == 4 ? PREFIX_F3 : lanes.bytes() == 8 ? PREFIX_F2 : 0;
            vex(MAP_0F, prefix, false, lanes.bytes() == 32, opcode, vector, 0, memory);
        }
    }

    /// Fills a vector with one number.
    public void broadcast(Lanes lanes, int vector, Memory from) {
        int opcode = lanes.single() ? 0x18 : 0x19;
        if (lanes.bytes() == 64) {
            evex(MAP_0F38, PREFIX_66, lanes, 0, opcode, vector, 0, from);
            operand(vector, from, lanes.elementBytes());
        } else if (lanes.single() || lanes.bytes() == 32) {
            vex(MAP_0F38, PREFIX_66, false, lanes.bytes() == 32, opcode, vector, 0, from);
        } else {
            vex(MAP_0F, PREFIX_F2, false, false, 0x12, vector, 0, from);
        }
    }

    /// `sum += x y`, rounded once. At 64 bytes `y` may be one number in memory, which serves all lanes.
    public void multiplyAdd(Lanes lanes, int sum, int x, Operand y) {
        if (lanes.bytes() == 64) {
            evex(MAP_0F38, PREFIX_66, lanes, y instanceof Memory ? 0x10 : 0, 0xb8, sum, x, y);
            operand(sum, y, lanes.elementBytes());
        } else {
            vex(MAP_0F38, PREFIX_66, !lanes.single(), lanes.bytes() == 32, 0xb8, sum, x, y);
        }
    }

    private void integer(int register, Operand other, int... opcode) {
        emit(0x48 | extensions(register, other));
        emit(opcode);
        operand(register, other, 1);
    }

    private void vex(
            int map, int prefix, boolean w, boolean wide, int opcode, int register, int source, Operand other) {
        emit(
                0xc4,
                (~extensions(register, other) & 7) << 5 | map,
                (w ? 0x80 : 0) | (~source & 15) << 3 | (wide ? 4 : 0) | prefix,
                opcode);
        operand(register, other, 1);
    }

    private void evex(
            int map, int prefix, Lanes lanes, int flags, int opcode, int register, int source, Operand other) {
        emit(0x62, (~extensions(register, other) & 7) << 5 | (~register & 16) | map);
        emit(
                (lanes.single() ? 0 : 0x80) | (~source & 15) << 3 | 4 | prefix,
                0x40 | flags | (~source & 16) >> 1,
                opcode);
    }

    /// The bits R, X and B, which hold what does not fit of the registers' numbers.
    private static int extensions(int register, Operand other) {
        return (register & 8) >> 1
                | switch (other) {
                    case Register direct -> direct.number() >> 3;
                    case Memory memory -> (memory.index() & 8) >> 2 | memory.base() >> 3;
                };
    }

    /// An offset of one byte counts in `unit`s.
    private void operand(int register, Operand other, int unit) {
        int middle = (register & 7) << 3;
        switch (other) {
            case Register direct -> emit(0xc0 | middle | (direct.number() & 7));
            case Memory(int base, int index, int offset) -> {
                boolean small = offset % unit == 0 && offset / unit == (byte) (offset / unit);
                int mode = (small ? 0x40 : 0x80) | middle;
                if (index == NO_INDEX && (base & 7) != RSP) {
                    emit(mode | (base & 7));
                } else {
                    emit(mode | RSP, (index & 7) << 3 | (base & 7));
                }
                if (small) {
                    emit(offset / unit);
                } else {
                    emitInt(offset);
                }
            }
        }
    }

    private void emitInt(int value) {
        emit(value, value >> 8, value >> 16, value >> 24);
    }

    private void emit(int... bytes) {
        for (int value : bytes) {
            out.write(value);
        }
    }
}
