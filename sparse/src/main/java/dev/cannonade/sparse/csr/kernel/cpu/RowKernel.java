package dev.cannonade.sparse.csr.kernel.cpu;

/// Multiplies some sparse rows with one strip of the columns of X. [RowCompiler] writes the implementations.
interface RowKernel {
    /// All longs are addresses or distances in bytes.
    ///
    /// @param row the first of the rows, each of which is two ints: its length and its target
    /// @param stop the end of the rows; there is at least one
    /// @param source the first entry's row of X, as an int
    /// @param value the first entry's value
    /// @param last where the strip's last vector starts; it may overlap the one before
    void run(
            long row,
            long stop,
            long source,
            long value,
            long x,
            long xPitch,
            long y,
            long yPitch,
            long last,
            double alpha,
            double beta);
}
