package dev.cannonade.sparse.block.multiply;

import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.storage.BlockCoordinates;
import dev.cannonade.sparse.block.storage.BlockLayout;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.IndexGather;
import dev.cannonade.sparse.block.storage.LocalShape;
import dev.cannonade.sparse.block.storage.Slices;
import dev.cannonade.sparse.block.transfer.ArrivedBlocks.Padding;
import dev.cannonade.sparse.block.transfer.ArrivedBlocks.Places;
import dev.cannonade.sparse.block.transfer.BlockParcels;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/// Cannon's schedule: whole panels of A pass along process rows, and those of B along process columns.
///
/// With V slices, a = V / Pc and b = V / Pr, rank (r, c) multiplies slice `(r b + c a + t) mod V` at tick t. So
/// each tick is a cyclic shift along every process row and column. A panel comes straight from the rank that
/// stores it, and is not relayed: that needs no initial skew, and lets each batch of rows start afresh.
final class CannonSchedule {
    /// A slice that is this many times the mean makes the others wait, and takes as much more room.
    private static final int MOST_UNEVEN = 2;

    private final Factors factors;
    private final Slices slices;
    private final ProcessGrid grid;
    private final int rank;

    /// For factors whose inner blocks lie where `slices` has them.
    CannonSchedule(Factors factors, Slices slices) {
        this.factors = factors;
        this.slices = slices;
        grid = slices.grid();
        rank = factors.left().layout().rank();
    }

    /// Slices that leave every block of the factors where it is, if there are any that are about even.
    static Optional<Slices> slicesInPlace(Factors factors) {
        BlockLayout left = factors.left().layout();
        ProcessGrid grid = left.grid();
        Blocking inner = left.cols().blocking();
        int[] processCols = left.cols().owners();
        int[] processRows = factors.right().layout().rows().owners();
        long[] loads = new long[Slices.countOn(grid)];
        int perRow = loads.length / grid.rows();
        int perCol = loads.length / grid.cols();
        int[] sliceOf = new int[inner.count()];
        int largest = 0;
        for (int k = 0; k < sliceOf.length; k++) {
            int first = Math.max(processRows[k] * perRow, processCols[k] * perCol);
            int end = Math.min((processRows[k] + 1) * perRow, (processCols[k] + 1) * perCol);
            if (first >= end) {
                return Optional.empty();
            }
            sliceOf[k] = first;
            for (int slice = first + 1; slice < end; slice++) {
                sliceOf[k] = loads[slice] < loads[sliceOf[k]] ? slice : sliceOf[k];
            }
            loads[sliceOf[k]] += inner.size(k);
            largest = Math.max(largest, inner.size(k));
        }
        long limit = (long) MOST_UNEVEN * inner.length() / loads.length + largest;
        return LongStream.of(loads).allMatch(load -> load <= limit)
                ? Optional.of(new Slices(grid, loads.length, sliceOf))
                : Optional.empty();
    }

    /// A parcel's label is its slice.
    Routes routes() {
        int[] tickOf = IntStream.of(slices.sliceOfBlock())
                .map(slice -> tickOf(rank, slice))
                .toArray();
        int[] tickStarts = BlockCoordinates.starts(tickOf, slices.count());
        int[] position = BlockCoordinates.positions(tickOf, slices.count());
        Blocking inner = factors.left().colBlocking();
        int[] sizes = new int[position.length];
        for (int k = 0; k < sizes.length; k++) {
            sizes[position[k]] = inner.size(k);
        }
        LocalShape a = factors.left().blocks().shape();
        LocalShape b = factors.right().blocks().shape();
        return new Routes(
                panelsOfA(),
                new Places(
                        new LocalShape(a.rowSizes(), sizes, a.type()),
                        row -> row,
                        arrival -> tickStarts[tickOf(rank, arrival.manifest().label())],
                        Padding.NONE),
                panelsOfB(),
                new Places(new LocalShape(sizes, b.colSizes(), b.type()), k -> position[k], _ -> 0, Padding.NONE),
                tickStarts,
                this::tickOf);
    }

    private int tickOf(int user, int slice) {
        return Math.floorMod(
                slice - grid.rowOf(user) * slices.perRow() - grid.colOf(user) * slices.perCol(), slices.count());
    }

    /// The columns are numbered within their slices.
    private BlockParcels panelsOfA() {
        Blocks a = factors.left().blocks();
        int[] sliceOf = IndexGather.of(
                slices.sliceOfBlock(), factors.left().layout().cols().globals());
        int[] starts = BlockCoordinates.starts(sliceOf, slices.count());
        int[] peers = IntStream.range(0, grid.cols())
                .map(col -> grid.rank(grid.rowOf(rank), col))
                .toArray();
        BlockParcels parcels = BlockParcels.byColumn(a, BlockCoordinates.positions(sliceOf, slices.count()));
        for (int slice = 0; slice < slices.count(); slice++) {
            for (int row = 0; starts[slice] < starts[slice + 1] && row < a.endRow(); row++) {
                parcels.addRange(row, row, 0, starts[slice], starts[slice + 1], -1);
            }
            parcels.seal(slice, peers);
        }
        return parcels;
    }

    private BlockParcels panelsOfB() {
        int[] globals = factors.right().layout().rows().globals();
        int[] sliceOf = IndexGather.of(slices.sliceOfBlock(), globals);
        int[] starts = BlockCoordinates.starts(sliceOf, slices.count());
        int[] rows = BlockCoordinates.sortedBy(sliceOf, slices.count(), IndexGather.all(globals.length));
        int[] peers = IntStream.range(0, grid.rows())
                .map(row -> grid.rank(row, grid.colOf(rank)))
                .toArray();
        BlockParcels parcels = BlockParcels.byNorm(factors.right().blocks(), new int[0]);
        for (int slice = 0; slice < slices.count(); slice++) {
            for (int nth = starts[slice]; nth < starts[slice + 1]; nth++) {
                parcels.addAbove(rows[nth], globals[rows[nth]], 0, 0);
            }
            parcels.seal(slice, peers);
        }
        return parcels;
    }
}
