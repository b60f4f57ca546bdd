package dev.cannonade.sparse.block.kernel.cpu;

/// The loops over the numbers of one block. [AssembledLoops] and [ScalarLoops] give the same bits.
///
/// No array is empty. They may read 24 bytes past the end of an array, and fill up the last four `SHORT`s that they
/// write.
interface BlockLoops {
    /// The rows that [#gemv] takes at a time.
    int STRIP = 32;

    /// `to = alpha x`.
    void scale(Encoding out, long to, double alpha, Encoding in, long x, int length);

    /// `to = alpha x + beta y`.
    void add(Encoding out, long to, double alpha, Encoding inX, long x, double beta, Encoding inY, long y, int length);

    /// Every fourth term goes into one sum.
    double dot(Encoding inX, long x, Encoding inY, long y, int length);

    /// The largest absolute number, or NaN if there is one.
    double largest(Encoding in, long x, int length);

    /// `y += a (alpha x)` or `y += a^T (alpha x)`, for a column-major `a` of this shape and vectors of doubles. It
    /// stays inside the vectors. A transposed one adds a [#dot] for each [#STRIP] of a column.
    ///
    /// @param later a block to bring into the cache meanwhile, which may have any shape
    void gemv(boolean transposed, long y, double alpha, Encoding in, long a, int rows, int cols, long x, long later);

    /// `to = alpha x^T`, for a column-major `x` of this shape. The columns of `to` are `pitch` apart.
    default void transpose(Encoding out, long to, int pitch, double alpha, Encoding in, long x, int rows, int cols) {
        transpose(out, to, pitch, alpha, in, x, rows, rows, cols);
    }

    /// The same, for an `x` whose columns are `xPitch` apart.
    void transpose(Encoding out, long to, int pitch, double alpha, Encoding in, long x, int xPitch, int rows, int cols);
}
