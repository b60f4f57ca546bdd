package dev.cannonade.dense.algorithm;

import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.runtime.RankContext;
import dev.cannonade.core.ElementType;
import dev.cannonade.dense.kernel.DenseKernels;
import dev.cannonade.dense.storage.Axis;
import dev.cannonade.dense.storage.Layout;
import dev.cannonade.dense.storage.RowMoves;
import dev.cannonade.dense.storage.Share;
import dev.cannonade.dense.storage.Span;
import dev.cannonade.dense.storage.Workplace;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/// Right-looking LU with partial pivoting. The next panel is factored and sent while this one updates the rest.
public final class LuFactoriser {
private LuFactoriser() {}

    /// The most memory that a rank takes besides the matrix.
public static long scratchBytes(Layout layout, int rank, ElementType type) {
int width = width(layout);
long upper = upperBytes(layout, rank, type);
return upper + LuPanels.scratchBytes(layout, rank, width, type) + RowMoves.scratchBytes(layout.rows().length(), (int) Math.min(Integer.MAX_VALUE, 2L * width));
}

private static int width(Layout layout) { return Math.min(((Axis.Cyclic) layout.rows()).block(), layout.rows().length()); }

private static long upperBytes(Layout layout, int rank, ElementType type) { return (width(layout) + 32L) * (layout.localCols(rank) + 32L) * type.bytes(); }

    /// Overwrites a square, block-cyclic, column-major matrix with L and U, and returns the row of A that each row
    /// of their product is. Collective.
public static int[] factor(RankContext context, Operation operation, Share a) {
Workplace work = Workplace.open(context, operation, scratchBytes(a.layout(), a.rank(), a.tile().type()), a.tile().span());
List<Span> blocks = a.layout().diagonalBlocks(Integer.MAX_VALUE);
if (blocks.isEmpty()) { return new int[0]; }
long upper = operation.scope().own(work.memory().allocate(upperBytes(a.layout(), a.rank(), a.tile().type()))).address();
LuPanels panels = new LuPanels(work, a, width(a.layout()));
List<Swaps> swaps = new ArrayList<>();

Deque<LuPanels.Factored> factored = new ArrayDeque<>(List.of(panels.start(blocks.getFirst())));
for (int k = 0; k < blocks.size(); k++) {
LuPanels.Factored panel = factored.remove();
context.step("wait for panels", panel.transfer()::await);
swaps.add(Swaps.of(work.device().downloadInts(panel.pivots(), panel.top().rows()), a.rows() - panel.columns().start()));
if (k + 1 < blocks.size()) {
Span next = blocks.get(k + 1);
try (LuUpdate update = new LuUpdate(work, a, panel, swaps.getLast(), upper)) {
int ahead = a.holdsCol(next.start()) ? next.length() : 0;
context.step("update", () -> update(work.kernels(), update, ahead, () -> factored.add(panels.start(next))));
}
}
}
return context.timed("swap rows of L", () -> swapLeft(work, a, blocks, swaps));
}

    /// Updates the first `ahead` columns, and then the others beside `factorNext`.
private static void update(DenseKernels kernels, LuUpdate update, int ahead, Runnable factorNext) {
int all = update.columns();
int exposed = update.exposedColumns(ahead);
int early = exposed < all ? exposed : ahead;
update.exchange(0, exposed);
kernels.overlap(() -> update.exchange(exposed, all), early, update::apply);
kernels.overlap(factorNext, all - early, (beside, from, to) -> update.apply(beside, early + from, early + to));
}

    /// Gives each panel of L all later swaps as one permutation, so that its rows move once.
private static int[] swapLeft(Workplace work, Share a, List<Span> blocks, List<Swaps> swaps) {
int[] later = new int[0];
for (int k = blocks.size() - 1; k >= 0; k--) {
Span block = blocks.get(k);
if (a.holdsCol(block.start())) {
RowMoves.of(work, a.rowRange(block.end(), a.rows()), later).apply(a.localCol(block.start()), a.localCol(block.end()));
}
later = swaps.get(k).followedBy(later);
}
return later;
}
}
