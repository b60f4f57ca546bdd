package dev.cannonade.examples;

import dev.cannonade.comm.Context;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.block.Blocking;

/// The shortest product: a cyclic band of 2 x 2 blocks times its transpose.
public final class Multiply {
    private Multiply() {}

    /// Runs on any number of ranks.
    public static void main(String[] args) {
        try (Context ctx = Context.open()) {
            Blocking pairs = Blocking.of(2).repeat(100);
            var builder = BlockSparseMatrix.builder(ctx, pairs, pairs);
            for (int i = 0; i < 100; i++) {
                builder.put(i, (i + 1) % 100, new double[] {1, 2, 3, 4});
            }
            BlockSparseMatrix a = builder.build();
            double trace = a.times(a.transposed()).trace();
            if (ctx.rank() == 0) {
                System.out.println("trace(A A^T) = " + trace);
            }
        }
    }
}
