package dev.cannonade.core.memory;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/// Reads and writes host memory by address, for kernels. Nothing here is checked.
public final class Host {
    /// All of memory. As a constant, it lets the JIT drop the checks of its scope.
    public static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    /// Every address of a process fits this mask. Applying it shows the JIT that a bounds check cannot fail.
    public static final long ADDRESS_MASK = (1L << 57) - 1;

    private Host() {}

    /// A view of `bytes` bytes.
    public static MemorySegment segment(long address, long bytes) {
        return ALL.asSlice(address, bytes);
    }

    /// Element `index` of the ints at `array`.
    public static int getInt(long array, long index) {
        return ALL.get(JAVA_INT_UNALIGNED, (array + 4 * index) & ADDRESS_MASK);
    }

    /// Sets element `index` of the ints at `array`.
    public static void setInt(long array, long index, int value) {
        ALL.set(JAVA_INT_UNALIGNED, (array + 4 * index) & ADDRESS_MASK, value);
    }

    /// Element `index` of the longs at `array`.
    public static long getLong(long array, long index) {
        return ALL.get(JAVA_LONG_UNALIGNED, (array + 8 * index) & ADDRESS_MASK);
    }

    /// Sets element `index` of the longs at `array`.
    public static void setLong(long array, long index, long value) {
        ALL.set(JAVA_LONG_UNALIGNED, (array + 8 * index) & ADDRESS_MASK, value);
    }

    /// Element `index` of the doubles at `array`.
    public static double getDouble(long array, long index) {
        return ALL.get(JAVA_DOUBLE_UNALIGNED, (array + 8 * index) & ADDRESS_MASK);
    }

    /// Sets element `index` of the doubles at `array`.
    public static void setDouble(long array, long index, double value) {
        ALL.set(JAVA_DOUBLE_UNALIGNED, (array + 8 * index) & ADDRESS_MASK, value);
    }

    /// Copies bytes.
    public static void copy(long from, long to, long bytes) {
        MemorySegment.copy(ALL, from, ALL, to, bytes);
    }

    /// Clears bytes.
    public static void zero(long address, long bytes) {
        segment(address, bytes).fill((byte) 0);
    }

    /// Element `index` of the floats at `array`.
    public static float getFloat(long array, long index) {
        return ALL.get(JAVA_FLOAT_UNALIGNED, (array + 4 * index) & ADDRESS_MASK);
    }

    /// Sets element `index` of the floats at `array`.
    public static void setFloat(long array, long index, float value) {
        ALL.set(JAVA_FLOAT_UNALIGNED, (array + 4 * index) & ADDRESS_MASK, value);
    }
}
