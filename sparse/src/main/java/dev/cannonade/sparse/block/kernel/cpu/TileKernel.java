package dev.cannonade.sparse.block.kernel.cpu;

/// Sums outer products into one register tile of C. [TileCompiler] writes the implementations.
///
/// All arguments are addresses or distances in bytes.
interface TileKernel {
    /// Runs through the list of pairs from `pair` up to `stop`, which must hold at least one.
    ///
    /// @param aShift where the tile's rows start in a column of A, and of C
    /// @param bShift where the tile's columns start in a row of packed B
    /// @param aStep the length of a column of A, and of C
    /// @param bStep the length of a row of packed B
    /// @param last where the tile's last vector starts; at the end of a column it overlaps the one before
    /// @param in the tile's old values
    /// @param inStep the distance between their columns
    /// @param out where the tile goes
    void run(
            long pair,
            long stop,
            long aShift,
            long bShift,
            long aStep,
            long bStep,
            long last,
            long in,
            long inStep,
            long out);
}
