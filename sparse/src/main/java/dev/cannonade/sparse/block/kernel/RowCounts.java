package dev.cannonade.sparse.block.kernel;

/// The size of each row of a [BlockPattern], from its `firstRow` on: three numbers a row.
///
/// @param counts a row's blocks, its values, and the flops of the block products that reach it
public record RowCounts(int firstRow, long[] counts) {
    /// The numbers for one row.
    public static final int FIELDS = 3;

    /// The blocks of a row.
    public long blocks(int row) {
        return counts[FIELDS * (row - firstRow)];
    }

    /// The values of a row.
    public long elements(int row) {
        return counts[FIELDS * (row - firstRow) + 1];
    }

    /// The blocks of all rows.
    public long totalBlocks() {
        return total(0);
    }

    /// The values of all rows.
    public long totalElements() {
        return total(1);
    }

    /// The flops of all rows.
    public long totalFlops() {
        return total(2);
    }

    private long total(int field) {
        long total = 0;
        for (int at = field; at < counts.length; at += FIELDS) {
            total += counts[at];
        }
        return total;
    }
}
