package dev.cannonade.sparse.block.vectors;

import dev.cannonade.core.ElementType;
import dev.cannonade.core.device.Device;
import dev.cannonade.io.MirrorSigns;
import dev.cannonade.sparse.block.kernel.LocalAlgebra;
import dev.cannonade.sparse.block.kernel.VectorMultiplier;
import dev.cannonade.sparse.block.kernel.VectorProduct;
import dev.cannonade.sparse.block.storage.BlockAxis;
import dev.cannonade.sparse.block.storage.BlockLayout;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.transfer.OrientedBlocks;
import java.util.List;

/// One pass over a rank's stored blocks, as they are or transposed. A general matrix is one pass. A matrix that is
/// stored by halves is two, of which the transposed one leaves out the blocks on the diagonal.
///
/// @param realSign the factor of the blocks' real parts
/// @param imaginarySign the factor of their imaginary parts
record BlockPass(BlockLayout layout, boolean transposed, int realSign, int imaginarySign) {
    /// The passes that add up to `a`.
    static List<BlockPass> of(OrientedBlocks a) {
        BlockLayout layout = a.layout();
        int conjugation = a.conjugated() ? -1 : 1;
        BlockPass own = new BlockPass(layout, a.transposed(), 1, conjugation);
        if (layout.isGeneral()) {
            return List.of(own);
        }
        return List.of(
                own,
                new BlockPass(
                        layout,
                        !a.transposed(),
                        MirrorSigns.real(layout.symmetry()),
                        conjugation * MirrorSigns.imaginary(layout.symmetry())));
    }

    /// The dimension whose elements of the vectors it reads.
    BlockAxis input() {
        return transposed ? layout.rows() : layout.cols();
    }

    /// The dimension that it has sums for.
    BlockAxis output() {
        return transposed ? layout.cols() : layout.rows();
    }

    /// Reserves and compiles what the pass needs. The caller closes the result.
    VectorMultiplier prepare(Device device, Blocks blocks, int width, ElementType numbers, boolean anyOrder) {
        LocalAlgebra algebra = LocalAlgebra.on(device);
        Blocks index = transposed ? algebra.byColumns(layout, blocks) : blocks;
        return algebra.kernels().prepare(new VectorProduct(index, transposed, width, numbers, anyOrder));
    }
}
