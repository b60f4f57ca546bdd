package dev.cannonade.sparse.block.kernel.cpu;

/// A register tile of `vectors` vectors of `length` numbers down, and `width` columns across.
///
/// @param masked whether its one vector is longer than the block is high
/// @param fetching whether it asks for the memory that each [Pair] names, while it computes
record TileForm(int length, int vectors, int width, boolean single, boolean masked, boolean fetching) {}
