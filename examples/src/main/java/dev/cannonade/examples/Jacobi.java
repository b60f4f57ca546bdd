package dev.cannonade.examples;

import dev.cannonade.comm.Context;
import dev.cannonade.comm.NeighbourExchange;
import dev.cannonade.comm.Reduction;
import java.util.stream.IntStream;

/// Laplace's equation on a 256 x 256 grid, cut into bands of rows that exchange their edges with their neighbours.
public final class Jacobi {
    private static final int N = 256;
    private static final int SWEEPS = 1000;

    private Jacobi() {}

    /// Runs on up to 254 ranks.
    public static void main(String[] args) {
        try (Context ctx = Context.open()) {
            // This rank has the rows 1 to `rows` of its arrays. Row 0 and row `rows + 1` are its neighbours'.
            int before = (N - 2) * ctx.rank() / ctx.size();
            int rows = (N - 2) * (ctx.rank() + 1) / ctx.size() - before;
            int above = Math.floorMod(ctx.rank() - 1, ctx.size());
            int below = (ctx.rank() + 1) % ctx.size();
            NeighbourExchange halo = NeighbourExchange.builder(ctx)
                    .send(above, row(1))
                    .send(below, row(rows))
                    .receive(below, row(rows + 1))
                    .receive(above, row(0))
                    .build();

            double[][] grids = new double[2][(rows + 2) * N];
            for (double[] grid : grids) {
                for (int y = 1; y <= rows; y++) {
                    grid[y * N] = Math.sin(2 * Math.PI * (before + y) / (N - 1));
                    grid[y * N + N - 1] = grid[y * N];
                }
            }
            double change = 0;
            for (int sweep = 0; sweep < SWEEPS; sweep++) {
                change = relax(grids[sweep % 2], grids[1 - sweep % 2], rows);
                halo.exchange(grids[1 - sweep % 2]);
            }
            double norm = Math.sqrt(ctx.allReduce(change, Reduction.SUM));
            if (ctx.rank() == 0) {
                System.out.println("ranks=" + ctx.size() + " norm=" + norm);
            }
        }
    }

    private static int[] row(int y) {
        return IntStream.range(y * N, (y + 1) * N).toArray();
    }

    /// Returns the sum of the squared changes.
    private static double relax(double[] old, double[] next, int rows) {
        double change = 0;
        for (int y = 1; y <= rows; y++) {
            for (int i = y * N + 1; i < (y + 1) * N - 1; i++) {
                next[i] = 0.25 * (old[i + 1] + old[i - 1] + old[i + N] + old[i - N]);
                change += (next[i] - old[i]) * (next[i] - old[i]);
            }
        }
        return change;
    }
}
