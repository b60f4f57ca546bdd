package dev.cannonade.sparse.block.storage;

/// The sizes of the block rows and block columns of a local matrix. The arrays are shared, and must not be
/// changed.
public record Shape(int[] rowSizes, int[] colSizes) {
    /// The number of block rows.
    public int rows() {
        return rowSizes.length;
    }

    /// The number of block columns.
    public int cols() {
        return colSizes.length;
    }

    /// The bytes of the block at a place.
    public long bytes(int row, int col) {
        return (long) Double.BYTES * rowSizes[row] * colSizes[col];
    }

    /// Where each block row starts among the local element rows, and last their number.
    public int[] rowOffsets() {
        int[] offsets = new int[rows() + 1];
        for (int row = 0; row < rows(); row++) {
            offsets[row + 1] = offsets[row] + rowSizes[row];
        }
        return offsets;
    }
}
