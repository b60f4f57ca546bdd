package dev.cannonade.sparse.block.kernel.cpu;

import dev.cannonade.core.formats.LongIndex;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Cuts each shape of block into register tiles.
///
/// Vectors run down the columns of C. A column that is no multiple of the vector length ends with a vector that
/// overlaps its neighbour, so nothing is padded or masked. Tiles take their strides at run time, which keeps the
/// family of kernels to a few dozen however many block sizes there are.
final class Tiling {
    /// Shapes below this size are found without hashing.
    private static final int TABLED = 64;

    /// More would fit 32 registers, but the JIT then takes seconds to compile a tile.
    private static final int MAX_SUMS = 18;

    private static final int MAX_WIDTH = 8;

    private final int lanes;
    private final int registers;
    private final boolean single;
    private final @Nullable TiledBlock[] table = new TiledBlock[TABLED * TABLED];
    private final Map<Long, TiledBlock> large = new ConcurrentHashMap<>();

    Tiling(int lanes, int registers, boolean single) {
        this.single = single;
        this.lanes = lanes;
        this.registers = registers;
    }

    /// Threads may race to fill the table: the entries are immutable and equal.
    TiledBlock of(int rows, int cols) {
        if (rows >= TABLED || cols >= TABLED) {
            return large.computeIfAbsent(LongIndex.pair(rows, cols), _ -> cut(rows, cols));
        }
        TiledBlock block = table[rows * TABLED + cols];
        if (block == null) {
            block = cut(rows, cols);
            table[rows * TABLED + cols] = block;
        }
        return block;
    }

    private TiledBlock cut(int rows, int cols) {
        int length = Math.min(lanes, Integer.highestOneBit(rows));
        int[] heights = heights(Math.ceilDiv(rows, length));
        List<TiledBlock.Tile> tiles = new ArrayList<>();
        int row = 0;
        for (int vectors : heights) {
            int col = 0;
            for (int width : evenParts(cols, Math.ceilDiv(cols, widest(vectors)))) {
                int last = Math.min((vectors - 1) * length, rows - row - length);
                tiles.add(new TiledBlock.Tile(
                        TileCompiler.kernel(new TileCompiler.Form(length, vectors, width, single)), row, col, last));
                col += width;
            }
            row += vectors * length;
        }
        return new TiledBlock(rows, cols, tiles, single);
    }

    /// The vectors in each row of tiles. Only a lone vector stands alone, so an overlap stays inside one tile.
    private int[] heights(int vectors) {
        return evenParts(vectors, Math.ceilDiv(vectors, registers > 16 ? 4 : 3));
    }

    /// A tile needs a register for each sum, one for each vector of A, and one for an element of B.
    private int widest(int vectors) {
        return Math.min(MAX_WIDTH, Math.min(MAX_SUMS, registers - 1 - vectors) / vectors);
    }

    private static int[] evenParts(int total, int parts) {
        return IntStream.range(0, parts)
                .map(part -> (total + parts - 1 - part) / parts)
                .toArray();
    }
}
