package dev.cannonade.sparse.block.kernel;

import dev.cannonade.sparse.block.storage.Blocks;

/// The numeric step of one [Product], with its workspace.
public interface Multiplier extends AutoCloseable {
    /// Adds the products of one slice to the rows of `c`, each block's in the order of the inner index. Reserves
    /// nothing.
    ///
    /// @param aBase what to add to the addresses in A's index, to find this slice's values
    /// @param bBase the same for B
    /// @param fresh whether `c` is undefined, and stands for zero
    void run(Blocks c, int slice, long aBase, long bBase, boolean fresh);

    @Override
    void close();
}
