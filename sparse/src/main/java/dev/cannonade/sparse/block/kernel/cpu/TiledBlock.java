package dev.cannonade.sparse.block.kernel.cpu;

import dev.cannonade.core.memory.Host;
import java.lang.foreign.Arena;
import java.util.List;

/// Multiplies into a block of C of one shape, tile by tile.
final class TiledBlock {
    /// All tiles work through this much of A and B before any goes on, so that it is read from the first-level
    /// cache.
    private static final long CHUNK_BYTES = 24L << 10;

    /// The old values of a tile that has none.
    private static final long ZEROS = Arena.global().allocate(512, 64).address();

    private final long aStep;
    private final long bStep;
    private final long chunkDepth;
    private final Placed[] tiles;

    /// A register tile: where it starts in the block, and where its last vector starts in it, in elements.
    record Tile(TileKernel kernel, int row, int col, int last) {}

    /// The same in bytes: where it starts in a column of A, in a row of packed B, and in C.
    private record Placed(TileKernel kernel, long aShift, long bShift, long cShift, long last) {}

    TiledBlock(int rows, int cols, List<Tile> tiles, boolean single) {
        long size = Elements.bytes(single, 1);
        aStep = size * rows;
        bStep = size * cols;
        chunkDepth = CHUNK_BYTES / (aStep + bStep);
        this.tiles = tiles.stream()
                .map(tile -> new Placed(
                        tile.kernel(),
                        size * tile.row(),
                        size * tile.col(),
                        size * (tile.row() + (long) tile.col() * rows),
                        size * tile.last()))
                .toArray(Placed[]::new);
    }

    /// Adds the products of the list that starts at `pair` to the block at `c`, or to zero if it is `fresh`.
    void multiply(long pair, long c, boolean fresh) {
        do {
            long stop = tiles.length == 1 ? 0 : chunkEnd(pair);
            for (Placed tile : tiles) {
                long out = c + tile.cShift();
                tile.kernel()
                        .run(
                                pair,
                                stop,
                                tile.aShift(),
                                tile.bShift(),
                                aStep,
                                bStep,
                                tile.last(),
                                fresh ? ZEROS : out,
                                fresh ? 0 : aStep,
                                out);
            }
            pair = stop;
            fresh = false;
        } while (pair != 0);
    }

    private long chunkEnd(long pair) {
        long depth = 0;
        do {
            depth += Host.getLong(pair, Pair.DEPTH);
            pair = Host.getLong(pair, Pair.NEXT);
        } while (pair != 0 && depth < chunkDepth);
        return pair;
    }
}
