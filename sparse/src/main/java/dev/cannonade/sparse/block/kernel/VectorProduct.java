package dev.cannonade.sparse.block.kernel;

import dev.cannonade.core.ElementType;
import dev.cannonade.sparse.block.storage.Blocks;

/// The local product `y = a x` with `width` real vectors, which lie row by row without gaps.
///
/// @param transposed whether `a` is an index by columns, each of whose blocks is stored as its transpose
/// @param numbers what the vectors hold: `DOUBLE`, or `FLOAT` if `a` is single too
/// @param anyOrder whether a vector may get other bits than it would at another width
public record VectorProduct(Blocks a, boolean transposed, int width, ElementType numbers, boolean anyOrder) {
    /// The size of a row of the vectors.
    public long rowBytes() {
        return (long) width * numbers.bytes();
    }
}
