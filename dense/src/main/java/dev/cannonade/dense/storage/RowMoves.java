package dev.cannonade.dense.storage;

import dev.cannonade.comm.channel.Message;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.dense.kernel.Selection;
import dev.cannonade.dense.kernel.Tile;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// A permutation of some rows of a matrix, as one process column carries it out.
public final class RowMoves {
    /// Rows move in pieces of this many elements, which bounds the buffers.
private static final int PIECE_ELEMENTS = 1 << 21;

private final Workplace work;
private final Share matrix;
private final int moved;

    /// The rows of this rank's tile that go to each process row, and those that come from it.
private final List<int[]> leaving;

private final List<int[]> arriving;

    /// Prepares that row `targets[i]` of `matrix` gets what was in row `sources[i]`.
public RowMoves(Workplace work, Share matrix, int[] sources, int[] targets) {
this.work = work;
this.matrix = matrix;
moved = sources.length;
leaving = byPartner(sources, targets);
arriving = byPartner(targets, sources);
}

    /// Prepares that each row `i` of `matrix` gets what was in row `order[i]`.
public static RowMoves of(Workplace work, Share matrix, int[] order) {
int[] targets = IntStream.range(0, order.length).filter(row -> order[row] != row).toArray();
return new RowMoves(work, matrix, IntStream.of(targets).map(row -> order[row]).toArray(), targets);
}

    /// The most memory that moving the rows of a matrix of this shape takes.
public static long scratchBytes(int rows, int cols) { return 2L * Double.BYTES * (Math.min((long) rows * cols, PIECE_ELEMENTS) + rows); }

private List<int[]> byPartner(int[] rows, int[] partners) {
Axis axis = matrix.layout().rows();
int mine = matrix.rowPart();
if (axis.parts() == 1) { return List.of(rows); }
List<IntStream.Builder> lists = Stream.generate(IntStream::builder).limit(axis.parts()).toList();
for (int i = 0; i < rows.length; i++) {
if (axis.owner(rows[i]) == mine) { lists.get(axis.owner(partners[i])).add(axis.countBefore(mine, rows[i])); }
}
return lists.stream().map(list -> list.build().toArray()).toList();
}

    /// Moves the rows in the columns `from` to `to - 1` of the tile. The whole process column calls it.
public void apply(int from, int to) {
if (moved > 0) {
Tile columns = matrix.tile().colRange(from, to);
Span.cover(to - from, Math.max(1, PIECE_ELEMENTS / moved)).forEach(span -> exchange(columns.colRange(span.start(), span.end())));
}
}

private void exchange(Tile tile) {
Scope buffers = new Scope();
List<Message> sends = new ArrayList<>();
List<Message> receives = new ArrayList<>();
List<Tile> arrived = new ArrayList<>();
for (int peer : matrix.processColumn()) {
int part = arrived.size();
Tile out = work.scratch(buffers, leaving.get(part).length, tile.cols(), tile.rowMajor(), tile.type());
work.kernels().assign(1, Selection.ofRows(tile, work.upload(buffers, leaving.get(part)), out.rows()), 0, Selection.of(out));
if (peer == matrix.rank()) {
arrived.add(out);
} else {
arrived.add(work.scratch(buffers, arriving.get(part).length, tile.cols(), tile.rowMajor(), tile.type()));
sends.add(Move.message(peer, out));
receives.add(Move.message(peer, arrived.getLast()));
}
}
work.channel().start(sends, receives).await();
for (int part = 0; part < arrived.size(); part++) {
Tile in = arrived.get(part);
work.kernels().assign(1, Selection.of(in), 0, Selection.ofRows(tile, work.upload(buffers, arriving.get(part)), in.rows()));
}
buffers.close();
}
}
