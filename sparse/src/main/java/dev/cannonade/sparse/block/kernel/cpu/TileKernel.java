package dev.cannonade.sparse.block.kernel.cpu;

/// Sums outer products into one register tile of C. [TileAssembler] writes the implementations for x86-64, and
/// [TileCompiler] those for any processor. Both give the same bits.
///
/// Arguments are addresses or distances in bytes.
interface TileKernel {
    /// Runs through the list of pairs from `pair` up to `stop`, which must hold at least one.
    ///
    /// @param aStep the length of a column of A, and of C
    /// @param bStep the length of a row of packed B
    /// @param last where the tile's last vector starts; at the end of a column it overlaps the one before. A masked
    ///     tile takes a bit for each of its rows instead.
    /// @param fetchStep how much of the memory that a pair names is fetched for each column of A
    /// @param in the tile's old values
    /// @param inStep the distance between their columns
    /// @param aShift where the tile's rows start in a column of A, and of C
    /// @param bShift where the tile's columns start in a row of packed B
    /// @param fetchShift the sum of `fetchStep` over the block's earlier tiles
    /// @param out where the tile goes
    void run(
            long pair,
            long aStep,
            long bStep,
            long last,
            long fetchStep,
            long in,
            long inStep,
            long stop,
            long aShift,
            long bShift,
            long fetchShift,
            long out);
}
