package dev.cannonade.sparse.block.kernel.cpu;

import static java.lang.constant.ConstantDescs.CD_double;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;

import dev.cannonade.core.device.cpu.Simd;
import dev.cannonade.core.memory.Host;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/// Writes the bytecode for arithmetic on `length` doubles: calls of the Vector API, or for one double plain code
/// that needs no such module. Values live in local slots, and an `address` pushes a long onto the stack.
///
/// It calls only methods that the JIT must inline. A helper of our own might be left out of line in a large tile,
/// and every vector that crossed it would be allocated on the heap.
record LaneCode(CodeBuilder code, int length) {
    private static final ClassDesc VECTOR = ClassDesc.of("jdk.incubator.vector.DoubleVector");
    private static final ClassDesc ANY_VECTOR = ClassDesc.of("jdk.incubator.vector.Vector");
    private static final ClassDesc SPECIES = ClassDesc.of("jdk.incubator.vector.VectorSpecies");
    private static final ClassDesc SEGMENT = ClassDesc.of(MemorySegment.class.getName());
    private static final ClassDesc ORDER = ClassDesc.of(ByteOrder.class.getName());
    private static final ClassDesc DOUBLE_LAYOUT = ClassDesc.of(ValueLayout.OfDouble.class.getName());

    TypeKind kind() {
        return length == 1 ? TypeKind.DOUBLE : TypeKind.REFERENCE;
    }

    int bytes() {
        return Double.BYTES * length;
    }

    void load(int slot, Runnable address) {
        if (length == 1) {
            pushDouble(address);
        } else {
            pushSpecies();
            pushMemory(address);
            code.invokestatic(VECTOR, "fromMemorySegment", MethodTypeDesc.of(VECTOR, SPECIES, SEGMENT, CD_long, ORDER));
        }
        code.storeLocal(kind(), slot);
    }

    void broadcast(int slot, Runnable address) {
        if (length == 1) {
            pushDouble(address);
        } else {
            pushSpecies();
            pushDouble(address);
            code.invokestatic(VECTOR, "broadcast", MethodTypeDesc.of(VECTOR, SPECIES, CD_double));
        }
        code.storeLocal(kind(), slot);
    }

    /// `sum += x y`.
    void multiplyAdd(int sum, int x, int y) {
        code.loadLocal(kind(), x).loadLocal(kind(), y);
        MethodTypeDesc binary = MethodTypeDesc.of(VECTOR, ANY_VECTOR);
        if (Simd.fusedMultiplyAdd() && length == 1) {
            code.dload(sum)
                    .invokestatic(
                            ClassDesc.of("java.lang.Math"),
                            "fma",
                            MethodTypeDesc.of(CD_double, CD_double, CD_double, CD_double));
        } else if (Simd.fusedMultiplyAdd()) {
            code.aload(sum).invokevirtual(VECTOR, "fma", MethodTypeDesc.of(VECTOR, ANY_VECTOR, ANY_VECTOR));
        } else if (length == 1) {
            code.dmul().dload(sum).dadd();
        } else {
            code.invokevirtual(VECTOR, "mul", binary).aload(sum).invokevirtual(VECTOR, "add", binary);
        }
        code.storeLocal(kind(), sum);
    }

    void store(int slot, Runnable address) {
        if (length == 1) {
            pushElement(address);
            code.dload(slot)
                    .invokeinterface(SEGMENT, "set", MethodTypeDesc.of(CD_void, DOUBLE_LAYOUT, CD_long, CD_double));
        } else {
            code.aload(slot);
            pushMemory(address);
            code.invokevirtual(VECTOR, "intoMemorySegment", MethodTypeDesc.of(CD_void, SEGMENT, CD_long, ORDER));
        }
    }

    /// Pushes the long at an address.
    void pushLong(Runnable address) {
        ClassDesc layout = ClassDesc.of(ValueLayout.OfLong.class.getName());
        pushSegment();
        code.getstatic(ClassDesc.of(ValueLayout.class.getName()), "JAVA_LONG_UNALIGNED", layout);
        address.run();
        code.invokeinterface(SEGMENT, "get", MethodTypeDesc.of(CD_long, layout, CD_long));
    }

    private void pushSpecies() {
        code.getstatic(VECTOR, "SPECIES_" + Double.SIZE * length, SPECIES);
    }

    private void pushSegment() {
        code.getstatic(ClassDesc.of(Host.class.getName()), "ALL", SEGMENT);
    }

    private void pushMemory(Runnable address) {
        pushSegment();
        address.run();
        code.getstatic(ORDER, ByteOrder.nativeOrder().toString(), ORDER);
    }

    private void pushElement(Runnable address) {
        pushSegment();
        code.getstatic(ClassDesc.of(ValueLayout.class.getName()), "JAVA_DOUBLE_UNALIGNED", DOUBLE_LAYOUT);
        address.run();
    }

    private void pushDouble(Runnable address) {
        pushElement(address);
        code.invokeinterface(SEGMENT, "get", MethodTypeDesc.of(CD_double, DOUBLE_LAYOUT, CD_long));
    }
}
