package dev.cannonade.sparse.block.storage;

import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.sparse.block.Blocking;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;

/// The blockings and the distribution of a matrix, as the rank `rank` sees them.
public record Layout(ProcessGrid grid, int rank, Axis rows, Axis cols) {
    /// The layout for these maps from blocks to process rows and columns.
    public static Layout of(
            ProcessGrid grid, int rank, Blocking rows, int[] processRows, Blocking cols, int[] processCols) {
        return new Layout(
                grid,
                rank,
                new Axis(rows, processRows, grid.rowOf(rank)),
                new Axis(cols, processCols, grid.colOf(rank)));
    }

    /// The same rows, with other columns.
    public Layout withCols(Blocking blocking, int[] processCols) {
        return new Layout(grid, rank, rows, new Axis(blocking, processCols, grid.colOf(rank)));
    }

    /// The same columns, with other rows.
    public Layout withRows(Blocking blocking, int[] processRows) {
        return new Layout(grid, rank, new Axis(blocking, processRows, grid.rowOf(rank)), cols);
    }

    /// Whether every block has the same owner in both. The blockings are taken to be equal.
    public boolean placesLike(Layout other) {
        return grid.equals(other.grid)
                && Arrays.equals(rows.owners(), other.rows.owners())
                && Arrays.equals(cols.owners(), other.cols.owners());
    }

    /// The rank that owns a block.
    public int owner(int blockRow, int blockCol) {
        return rows.owners()[blockRow] * grid.cols() + cols.owners()[blockCol];
    }

    /// The number of values in a block.
    public int blockLength(int blockRow, int blockCol) {
        return rows.blocking().size(blockRow) * cols.blocking().size(blockCol);
    }

    /// Checks the length of an array that a user gives for a block.
    public void requireBlockLength(int blockRow, int blockCol, int length) {
        if (length != blockLength(blockRow, blockCol)) {
            throw new IllegalArgumentException("block (%d,%d) is %d x %d, but %d values were given"
                    .formatted(
                            blockRow,
                            blockCol,
                            rows.blocking().size(blockRow),
                            cols.blocking().size(blockCol),
                            length));
        }
    }

    /// The sizes of the local block rows and columns.
    public Shape shape() {
        return new Shape(rows.sizes(), cols.sizes());
    }

    /// For each local block row of a square matrix, the local column of its diagonal block, or -1.
    public int[] diagonalColumns() {
        return IntStream.range(0, rows.sizes().length)
                .map(row -> cols.local(rows.global(row)))
                .toArray();
    }

    /// What ranks compare to be sure that they describe the same matrix.
    public String signature() {
        int hash = Objects.hash(
                rows.blocking(), cols.blocking(), Arrays.hashCode(rows.owners()), Arrays.hashCode(cols.owners()));
        return "%s by %s on a %s grid, fingerprint %08x".formatted(rows.blocking(), cols.blocking(), grid, hash);
    }
}
