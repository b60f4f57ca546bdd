package dev.cannonade.sparse.block.storage;

import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.core.index.LongIndex;
import dev.cannonade.sparse.block.Blocking;
import java.util.PriorityQueue;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/// A blocking dealt evenly into `lcm(Pr, Pc)` slices, one for each tick of Cannon's algorithm.
///
/// Each process row, and each process column, holds a run of whole slices.
public record Slices(ProcessGrid grid, int count, int[] sliceOfBlock) {
    /// Gives each block in turn to the slice with the fewest elements so far. Neighbouring blocks part, so that
    /// the band of a local Hamiltonian spreads over all ranks.
    public static Slices of(ProcessGrid grid, Blocking blocking) {
        int count = countOn(grid);
        int[] sliceOfBlock = new int[blocking.count()];
        PriorityQueue<Long> byLoad =
                new PriorityQueue<>(LongStream.range(0, count).boxed().toList());
        for (int block = 0; count > 1 && block < sliceOfBlock.length; block++) {
            long lightest = byLoad.remove();
            sliceOfBlock[block] = (int) lightest;
            byLoad.add(lightest + LongIndex.pair(blocking.size(block), 0));
        }
        return new Slices(grid, count, sliceOfBlock);
    }

    /// The number of slices on a grid.
    public static int countOn(ProcessGrid grid) {
        int count = grid.rows();
        while (count % grid.cols() != 0) {
            count += grid.rows();
        }
        return count;
    }

    /// The process row of each block row of a matrix, and the process column of each block column.
    public record Deal(int[] processRows, int[] processCols) {}

    /// The even deal of a matrix. A square one on a square grid needs only one array.
    public static Deal deal(ProcessGrid grid, Blocking rows, Blocking cols) {
        Slices down = of(grid, rows);
        Slices across = rows.equals(cols) ? down : of(grid, cols);
        return new Deal(down.processRows(), across.processCols());
    }

    /// The slices that one process row holds.
    public int perRow() {
        return count / grid.rows();
    }

    /// The slices that one process column holds.
    public int perCol() {
        return count / grid.cols();
    }

    /// The process row of each block, as a block row.
    public int[] processRows() {
        return holders(perRow());
    }

    /// The process column of each block, as a block column.
    public int[] processCols() {
        return holders(perCol());
    }

    private int[] holders(int slicesEach) {
        return slicesEach == 1
                ? sliceOfBlock
                : IntStream.of(sliceOfBlock).map(slice -> slice / slicesEach).toArray();
    }
}
