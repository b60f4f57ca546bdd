package dev.cannonade.examples;

import dev.cannonade.comm.Context;
import dev.cannonade.dense.DenseMatrix;
import dev.cannonade.dense.factor.Lu;
import java.util.Locale;

/// Interpolates two functions through 1000 points with one distributed LU.
public final class Solve {
    private Solve() {}

    /// Runs on any number of ranks.
    public static void main(String[] args) {
        int n = 1000;
        try (Context ctx = Context.open()) {
            DenseMatrix a = DenseMatrix.of(ctx, n, n, (i, j) -> Math.abs(i - j));
            DenseMatrix b = DenseMatrix.of(ctx, n, 2, (i, j) -> j == 0 ? Math.sin(i * 0.01) : 1);
            try (Lu lu = Lu.factor(a)) {
                DenseMatrix x = lu.solve(b);
                b.multiply(-1, a, x, 1); // B - A X
                boolean solved = b.maxNorm() < 1e-9;
                if (ctx.rank() == 0) {
                    System.out.printf(
                            Locale.ROOT,
                            "ranks=%d log_determinant=%.4f solved=%b%n",
                            ctx.size(),
                            lu.logDeterminant(),
                            solved);
                }
            }
        }
    }
}
