package dev.cannonade.examples;

import dev.cannonade.comm.Context;
import dev.cannonade.dense.MultiVector;
import dev.cannonade.sparse.csr.CsrMatrix;
import dev.cannonade.sparse.csr.SpmmPlan;
import java.util.Locale;
import java.util.stream.IntStream;

/// Finds the most important node of a graph. Give it an edge list, or it makes a small graph of its own.
public final class PageRank {
    private static final double DAMPING = 0.85;

    private PageRank() {}

    /// Runs on any number of ranks.
    public static void main(String[] args) {
        try (Context ctx = Context.open()) {
            CsrMatrix links = Graphs.given(ctx, args);
            int n = links.rows();
            links.scaleByDegrees(-1, 0); // each node shares its rank among its links
            SpmmPlan plan = links.transposed().plan(1);
            MultiVector ones = plan.newInput();
            ones.fill((_, _) -> 1);
            MultiVector rank = plan.newInput();
            rank.add(1.0 / n, ones);
            MultiVector next = plan.newOutput();

            for (double change = 1; change > 1e-12; ) {
                plan.multiply(DAMPING, rank, 0, next);
                next.add((1 - next.columnSums()[0]) / n, ones); // the jumps, and nodes without links
                rank.add(-1, next);
                change = rank.oneNorm();
                rank.assign(next);
            }

            double[] ranks = rank.transposed().toArray()[0];
            int top = IntStream.range(0, n)
                    .reduce((a, b) -> ranks[b] > ranks[a] ? b : a)
                    .orElseThrow();
            long[] ids = links.nodeIds();
            if (ctx.rank() == 0) {
                System.out.printf(Locale.ROOT, "top_node=%d rank=%.8f%n", ids.length > 0 ? ids[top] : top, ranks[top]);
            }
        }
    }
}
