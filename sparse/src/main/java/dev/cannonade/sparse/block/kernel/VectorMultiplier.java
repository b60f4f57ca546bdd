package dev.cannonade.sparse.block.kernel;

/// Carries out one [VectorProduct], with its workspace.
public interface VectorMultiplier extends AutoCloseable {
    /// Sets all of `y` to the product of `x` and one plane of the blocks: 0 for the real parts, 1 for the
    /// imaginary. Unless the blocks are graded, a column's bits do not depend on the other columns, nor on their
    /// number. Reserves nothing.
    void run(int plane, long x, long y);

    @Override
    default void close() {}
}
