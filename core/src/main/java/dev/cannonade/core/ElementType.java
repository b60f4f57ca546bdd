package dev.cannonade.core;

/// The numbers that a matrix holds. Java code passes and gets doubles, whatever the type.
public enum ElementType {
    /// 64-bit reals.
    DOUBLE(Double.BYTES),
    /// 32-bit reals, computed in full single precision and never as TF32.
    FLOAT(Float.BYTES);

    private final int bytes;

    ElementType(int bytes) {
        this.bytes = bytes;
    }

    /// The size of one element.
    public int bytes() {
        return bytes;
    }
}
