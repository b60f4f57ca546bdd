package dev.cannonade.dense.algorithm;

import dev.cannonade.comm.channel.Broadcast;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.core.timing.Timers;
import dev.cannonade.dense.Triangle;
import dev.cannonade.dense.kernel.DenseKernels;
import dev.cannonade.dense.kernel.Tile;
import dev.cannonade.dense.storage.RowMoves;
import dev.cannonade.dense.storage.Share;
import dev.cannonade.dense.storage.Workplace;
import org.jspecify.annotations.Nullable;

/// Applies one factored panel to this rank's columns right of it, which are counted from 0 here.
final class LuUpdate implements AutoCloseable {
private final Workplace work;
private final LuPanels.Factored panel;

    /// The columns right of the panel, from its top row down.
private final Share trailing;

private final long room;
private final Scope lists = new Scope();
private final long sources;
private final long successors;

    /// Absent where there is one process row, which swaps as it updates.
private final @Nullable RowMoves moves;

    /// Takes `room` for the panel's rows of U.
LuUpdate(Workplace work, Share a, LuPanels.Factored panel, Swaps swaps, long room) {
this.work = work;
this.panel = panel;
this.room = room;
trailing = a.rowRange(panel.columns().start(), a.rows()).colRange(panel.columns().end(), a.cols());
sources = work.upload(lists, swaps.sources());
successors = work.upload(lists, swaps.successors());
moves = a.layout().rows().parts() == 1 ? null : new RowMoves(work, trailing, swaps.origins(), swaps.targets());
}

int columns() { return trailing.tile().cols(); }

    /// How many of the columns must be swapped before any work can hide the swaps of the others.
int exposedColumns(int ahead) { return moves == null ? columns() : ahead + (columns() - ahead) / 4; }

    /// The rows of U in some columns. On several process rows they are column-major, so that a range is one
    /// message.
private Tile upper(int from, int to) {
boolean rowMajor = moves == null && work.kernels().prefersRowMajorRight();
return Tile.aligned(room, panel.top().rows(), columns(), rowMajor, panel.top().type()).colRange(from, to);
}

    /// Swaps rows between the process rows, and gives all the top ones. The whole process column calls it.
void exchange(int from, int to) {
if (moves == null || from == to) { return; }
Tile u = upper(from, to);
try (Timers.Step _ = work.context().start("swap rows")) {
moves.apply(from, to);
if (trailing.holdsRow(0)) { work.kernels().copy(trailing.tile().window(0, from, u.rows(), u.cols()), u); }
int root = trailing.layout().rank(trailing.layout().rows().owner(0), trailing.colPart());
Broadcast.start(work.channel(), trailing.processColumn(), trailing.rank(), root, u.address(), u.span()).await();
}
}

    /// Updates columns that have been exchanged: `U = L11^-1 A12`, then `A22 -= L21 U`.
void apply(DenseKernels kernels, int from, int to) {
Tile columns = trailing.tile().colRange(from, to);
Tile u = upper(from, to);
if (moves == null) { kernels.pullRows(columns, sources, successors, u); }
kernels.solve(panel.top(), Triangle.UNIT_LOWER, u);
int topRows = trailing.localRow(u.rows());
kernels.copy(u.rowRange(0, topRows), columns.rowRange(0, topRows));
kernels.multiply(-1, panel.below(), u, 1, columns.rowRange(topRows, columns.rows()));
}

@Override public void close() { lists.close(); }
}
