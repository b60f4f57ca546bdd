package dev.cannonade.sparse.block.kernel;

/// What is summed along each row of elements. The order is that of `elements.cu`.
public enum RowSum {
    /// The absolute values.
    ABSOLUTE,
    /// Their squares.
    SQUARES,
    /// The products with a vector.
    TIMES,
    /// The element on the diagonal alone.
    DIAGONAL
}
