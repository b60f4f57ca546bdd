package dev.cannonade.sparse.block.cannon;

import dev.cannonade.comm.channel.Channel;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.runtime.RankContext;
import dev.cannonade.core.Complex;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.kernel.Elementwise;
import dev.cannonade.sparse.block.kernel.LocalAlgebra;
import dev.cannonade.sparse.block.kernel.Mask;
import dev.cannonade.sparse.block.kernel.Window;
import dev.cannonade.sparse.block.operand.Operand;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.Layout;
import dev.cannonade.sparse.block.storage.Slices;
import java.util.List;

/// The operands of a product as one rank meets them: their whole indices at once, and their values stage by stage.
interface Panels {
    /// Lines the operands up with the result's `layout`. What this reserves is in the operation's scope.
    /// Collective.
    static Panels open(RankContext context, Operation operation, Layout layout, Operand a, Operand b, Recipe recipe) {
        boolean withNorms = recipe.filter() > 0;
        Blocking inner = a.colBlocking();
        Slices slices = Slices.of(layout.grid(), inner);
        Layout aLayout = layout.withCols(inner, slices.processCols());
        Layout bLayout = layout.withRows(inner, slices.processRows());
        Blocks wholeA = a.viewIn(context, operation, aLayout);
        Blocks wholeB = a.equals(b) && aLayout.placesLike(bLayout) ? wholeA : b.viewIn(context, operation, bLayout);
        Blocks left = cut(context, operation, aLayout, wholeA, recipe.ofA(), Complex.of(1));
        Blocks right = cut(
                context,
                operation,
                bLayout,
                wholeB,
                recipe.ofB(),
                recipe.alpha().isReal() ? Complex.of(1) : recipe.alpha());
        if (withNorms) {
            LocalAlgebra algebra = LocalAlgebra.on(context.hardware());
            operation.attempt(() -> List.of(left, right).forEach(algebra::withNorms));
        }
        return slices.count() == 1
                ? new Resident(left, right)
                : new ShiftedPanels(
                        context, operation, slices, new Operand(aLayout, left), new Operand(bLayout, right), withNorms);
    }

    /// A window of an operand, times a factor, with zeros in the rest of the blocks that it cuts.
    private static Blocks cut(
            RankContext context, Operation operation, Layout layout, Blocks whole, Window window, Complex factor) {
        return window.covers(layout) && factor.isReal()
                ? whole
                : operation.obtain(() -> LocalAlgebra.on(context.hardware())
                        .mapped(
                                operation.scope(),
                                layout,
                                Mask.touching(layout, window),
                                Elementwise.window(window, factor, 0),
                                whole,
                                whole));
    }

    /// The index of A: this rank's block rows, by all inner blocks.
    Blocks a();

    /// The index of B: all inner blocks, by this rank's block columns.
    Blocks b();

    /// Groups Cannon's ticks into stages, each of which is one transfer and one pass over C, and reserves their
    /// room. There are about `wanted`, or more if memory is short. The indices have their addresses from then on.
    /// Collective.
    ///
    /// @return where each stage starts among the inner blocks, and last their number
    int[] stage(int wanted);

    /// Starts to fetch the panels of a stage, for the block rows `firstRow` to `endRow - 1`. The stage before must
    /// have arrived, and the one before that have been multiplied. Collective.
    Channel.Transfer start(int stage, int firstRow, int endRow);

    /// On a single rank nothing moves, and the indices never leave the device.
    record Resident(Blocks a, Blocks b) implements Panels {
        @Override
        public int[] stage(int wanted) {
            return new int[] {0, b.shape().rows()};
        }

        @Override
        public Channel.Transfer start(int stage, int firstRow, int endRow) {
            return () -> {};
        }
    }
}
