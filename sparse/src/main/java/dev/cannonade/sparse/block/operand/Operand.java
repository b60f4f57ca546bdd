package dev.cannonade.sparse.block.operand;

import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.runtime.RankContext;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.kernel.LocalAlgebra;
import dev.cannonade.sparse.block.storage.Axis;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.Layout;
import dev.cannonade.sparse.block.storage.Slices;

/// A stored matrix, perhaps to be taken transposed. Blocks that its methods make belong to the operation's scope.
public record Operand(Layout layout, Blocks blocks, boolean transposed) {
    /// How its columns are cut, after any transposition.
    public Blocking colBlocking() {
        return (transposed ? layout.rows() : layout.cols()).blocking();
    }

    /// Its own layout, or for a transpose a balanced one on the same grid.
    public Layout naturalLayout() {
        return transposed ? balanced(layout.cols().blocking(), layout.rows().blocking()) : layout;
    }

    private Layout balanced(Blocking rows, Blocking cols) {
        ProcessGrid grid = layout.grid();
        return Layout.of(
                grid,
                layout.rank(),
                rows,
                Slices.of(grid, rows).processRows(),
                cols,
                Slices.of(grid, cols).processCols());
    }

    /// The layout of a new matrix `this * right`: this one's rows and, on the same grid, the other's columns.
    public Layout layoutOfProduct(Operand right) {
        Layout mine = naturalLayout();
        Layout theirs = right.naturalLayout();
        Axis cols = mine.grid().equals(theirs.grid())
                ? theirs.cols()
                : balanced(mine.rows().blocking(), right.colBlocking()).cols();
        return new Layout(mine.grid(), mine.rank(), mine.rows(), cols);
    }

    /// Its values in the layout `target`, to read: the stored blocks if they are there already. Collective.
    public Blocks viewIn(RankContext context, Operation operation, Layout target) {
        if (!transposed && layout.placesLike(target)) {
            return blocks;
        }
        return context.timed("redistribute", () -> new Redistribution(context, operation, this, target).run());
    }

    /// Its values in the layout `target`, as new blocks. Collective.
    public Blocks copyTo(RankContext context, Operation operation, Layout target) {
        Blocks view = viewIn(context, operation, target);
        return view.equals(blocks)
                ? operation.obtain(() -> LocalAlgebra.on(context.hardware()).copy(operation.scope(), blocks))
                : view;
    }
}
