package dev.cannonade.examples;

import dev.cannonade.comm.Context;
import dev.cannonade.dense.MultiVector;
import dev.cannonade.sparse.csr.CsrMatrix;
import dev.cannonade.sparse.csr.SpmmPlan;
import java.util.Locale;

/// Smooths 32 features a node over a graph, as a graph network does: `X = D^-1/2 (A + I) D^-1/2 X`, ten times.
public final class Propagation {
    private Propagation() {}

    /// Runs on any number of ranks. Give it an edge list, or it makes a small graph of its own.
    public static void main(String[] args) {
        try (Context ctx = Context.open()) {
            CsrMatrix graph = Graphs.given(ctx, args).symmetrised().withSelfLoops(1);
            graph.scaleByDegrees(-0.5, -0.5);
            SpmmPlan plan = graph.plan(32);
            MultiVector x = plan.newInput();
            MultiVector y = plan.newOutput();
            x.fill((node, feature) -> Math.cos((double) node * feature));
            for (int step = 0; step < 10; step += 2) {
                plan.multiply(x, y);
                plan.multiply(y, x);
            }
            double norm = x.frobeniusNorm();
            if (ctx.rank() == 0) {
                System.out.printf(Locale.ROOT, "nodes=%d norm=%.8f%n", x.rows(), norm);
            }
        }
    }
}
