package dev.cannonade.bench.suites;

import dev.cannonade.comm.Context;
import dev.cannonade.sparse.csr.CsrMatrix;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// The kinds of matrix that SpMM is measured on. Each has `2^scale` rows.
enum Graph {
    /// Graph500's R-MAT, with 16 edges a row on average and shuffled nodes. Repeated edges are summed.
    RMAT,
    /// 16 random columns in each row.
    UNIFORM,
    /// The 27 neighbours on a grid in three dimensions.
    STENCIL27;

    private static final int DEGREE = 16;

    /// The same matrix on any ranks. Collective.
    CsrMatrix make(Context context, int scale) {
        int rows = 1 << scale;
        IntStream.Builder down = IntStream.builder();
        IntStream.Builder across = IntStream.builder();
        for (int row = context.rank(); row < rows; row += context.size()) {
            edges(row, scale).forEach(edge -> {
                down.add(edge[0]);
                across.add(edge[1]);
            });
        }
        int[] from = down.build().toArray();
        int[] to = across.build().toArray();
        return CsrMatrix.ofCoordinates(
                context,
                rows,
                rows,
                from,
                to,
                IntStream.range(0, from.length)
                        .mapToDouble(e -> 1 + (from[e] ^ to[e]) % 8 / 8.0)
                        .toArray());
    }

    private Stream<int[]> edges(int row, int scale) {
        SplittableRandom random = new SplittableRandom(row);
        return switch (this) {
            case RMAT -> Stream.generate(() -> recursiveEdge(random, scale)).limit(DEGREE);
            case UNIFORM -> random.ints(DEGREE, 0, 1 << scale).mapToObj(col -> new int[] {row, col});
            case STENCIL27 ->
                IntStream.range(0, 27)
                        .map(step -> neighbour(row, step, scale))
                        .filter(col -> col >= 0)
                        .mapToObj(col -> new int[] {row, col});
        };
    }

    private static int[] recursiveEdge(SplittableRandom random, int scale) {
        int row = 0;
        int col = 0;
        for (int level = 0; level < scale; level++) {
            double draw = random.nextDouble();
            row = 2 * row + (draw >= 0.76 ? 1 : 0);
            col = 2 * col + ((draw >= 0.57 && draw < 0.76) || draw >= 0.95 ? 1 : 0);
        }
        return new int[] {shuffled(row, scale), shuffled(col, scale)};
    }

    /// Each step can be undone, so no two nodes meet.
    private static int shuffled(int node, int scale) {
        int mask = (1 << scale) - 1;
        int mixed = (node * 0x9E3779B1) & mask;
        return ((mixed ^ (mixed >>> (scale / 2 + 1))) * 0x85EBCA6B) & mask;
    }

    /// The point that one of the 27 steps leads to, or -1 outside the grid.
    private static int neighbour(int point, int step, int scale) {
        int reached = 0;
        for (int axis = 0, shift = 0; axis < 3; axis++, step /= 3) {
            int side = 1 << ((scale + axis) / 3);
            int at = (point >>> shift) % side + step % 3 - 1;
            if (at < 0 || at == side) {
                return -1;
            }
            reached += at << shift;
            shift += (scale + axis) / 3;
        }
        return reached;
    }
}
