package dev.cannonade.sparse.block.cannon;

import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.comm.channel.Channel;
import dev.cannonade.comm.channel.Message;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.runtime.RankContext;
import dev.cannonade.sparse.block.operand.Operand;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.Places;
import dev.cannonade.sparse.block.storage.Shape;
import dev.cannonade.sparse.block.storage.Slices;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/// Cannon's schedule on a grid of several ranks.
///
/// With V slices, a = V / Pc and b = V / Pr, rank (r, c) multiplies slice `(r b + c a + t) mod V` at tick t. So
/// each tick is a cyclic shift along every process row and column. A panel comes straight from the rank that
/// stores it, and is not relayed: that needs no initial skew, and lets each batch of rows start afresh.
final class ShiftedPanels implements Panels {
    private final Channel channel;
    private final Slices slices;
    private final int row;
    private final int col;
    private final int[] sliceStarts;
    private final PanelRing a;
    private final PanelRing b;

    /// Shares the indices of `left` and `right`, whose inner dimension is already dealt by `slices`. Collective.
    ShiftedPanels(
            RankContext context, Operation operation, Slices slices, Operand left, Operand right, boolean withNorms) {
        this.slices = slices;
        channel = context.channelFor(
                operation, left.blocks().bytes() + right.blocks().bytes());
        ProcessGrid grid = slices.grid();
        row = grid.rowOf(context.rank());
        col = grid.colOf(context.rank());

        // The kernels see the inner blocks renumbered, slice after slice.
        int[] sliceOf = slices.sliceOfBlock();
        int[] order = Places.sortedBy(
                sliceOf, slices.count(), IntStream.range(0, sliceOf.length).toArray());
        int[] position = new int[order.length];
        IntStream.range(0, order.length).forEach(at -> position[order[at]] = at);
        int[] innerSizes = IntStream.of(order).map(left.colBlocking()::size).toArray();
        sliceStarts = Places.starts(sliceOf, slices.count());

        Places aStored = left.blocks().places();
        Places bStored = right.blocks().places();
        int[] aInner =
                IntStream.of(aStored.cols()).map(left.layout().cols()::global).toArray();
        int[] bInner =
                IntStream.of(bStored.rows()).map(right.layout().rows()::global).toArray();
        a = new PanelRing(
                context.hardware(),
                operation,
                operation.all().row(grid),
                new PanelRing.Own(
                        left.blocks(),
                        new Places(aStored.rows(), pick(position, aInner)),
                        pick(sliceOf, aInner),
                        withNorms),
                new Shape(
                        left.blocks().shape().rowSizes(),
                        innerSizes,
                        left.layout().type()),
                slices.count());
        b = new PanelRing(
                context.hardware(),
                operation,
                operation.all().column(grid),
                new PanelRing.Own(
                        right.blocks(),
                        new Places(pick(position, bInner), bStored.cols()),
                        pick(sliceOf, bInner),
                        withNorms),
                new Shape(
                        innerSizes,
                        right.blocks().shape().colSizes(),
                        left.layout().type()),
                slices.count());
    }

    private static int[] pick(int[] table, int[] indices) {
        return IntStream.of(indices).map(index -> table[index]).toArray();
    }

    @Override
    public Blocks a() {
        return a.index();
    }

    @Override
    public Blocks b() {
        return b.index();
    }

    @Override
    public int[] sliceStarts() {
        return sliceStarts;
    }

    @Override
    public Tick start(int tick, int firstRow, int endRow) {
        ProcessGrid grid = slices.grid();
        List<Message> sends = new ArrayList<>();
        List<Message> receives = new ArrayList<>();
        long aBase = a.shift(c -> sliceAt(row, c, tick), c -> grid.rank(row, c), firstRow, endRow, sends, receives);
        long bBase = b.shift(r -> sliceAt(r, col, tick), r -> grid.rank(r, col), 0, Integer.MAX_VALUE, sends, receives);
        return new Tick(sliceAt(row, col, tick), aBase, bBase, channel.start(sends, receives));
    }

    private int sliceAt(int processRow, int processCol, int tick) {
        return (processRow * slices.perRow() + processCol * slices.perCol() + tick) % slices.count();
    }
}
