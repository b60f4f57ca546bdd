package dev.cannonade.sparse.block;

/// The numbers that a matrix holds.
public enum ElementType {
    /// 64-bit reals.
    DOUBLE
}
