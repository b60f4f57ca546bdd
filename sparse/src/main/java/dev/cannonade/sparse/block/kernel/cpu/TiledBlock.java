package dev.cannonade.sparse.block.kernel.cpu;

import dev.cannonade.core.memory.Host;
import java.lang.foreign.Arena;
import java.util.List;

/// Multiplies into a block of C of one shape, tile by tile.
final class TiledBlock {
    /// All tiles work through this much of A and B before any goes on, so that it is read from the first-level
    /// cache.
    private static final long CHUNK_BYTES = 16L << 10;

    /// The old values of a tile that has none.
    private static final long ZEROS = Arena.global().allocate(512, 64).address();

    private final long aStep;
    private final long bStep;
    private final long chunkDepth;
    private final Tile[] tiles;

    /// A register tile, with its arguments of [TileKernel#run], and where it starts in the block of C.
    record Tile(TileKernel kernel, long aShift, long bShift, long cShift, long last, long fetchStep) {}

    TiledBlock(long aStep, long bStep, List<Tile> tiles) {
        this.aStep = aStep;
        this.bStep = bStep;
        chunkDepth = CHUNK_BYTES / (aStep + bStep);
        this.tiles = tiles.toArray(Tile[]::new);
    }

    /// Adds the products of the list that starts at `pair` to the block at `c`, or to zero if it is `fresh`.
    void multiply(long pair, long c, boolean fresh) {
        do {
            long stop = tiles.length == 1 ? 0 : chunkEnd(pair);
            long fetched = 0;
            for (Tile tile : tiles) {
                long out = c + tile.cShift();
                tile.kernel()
                        .run(
                                pair,
                                aStep,
                                bStep,
                                tile.last(),
                                tile.fetchStep(),
                                fresh ? ZEROS : out,
                                fresh ? 0 : aStep,
                                stop,
                                tile.aShift(),
                                tile.bShift(),
                                fetched,
                                out);
                fetched += tile.fetchStep();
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
