package dev.cannonade.examples;

import dev.cannonade.comm.Context;
import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.comm.Reduction;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.Symmetry;
import dev.cannonade.sparse.block.BlockBuilder;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.Distribution;
import dev.cannonade.sparse.functions.DensityOptions;
import dev.cannonade.sparse.functions.DensityResult;
import dev.cannonade.sparse.functions.DensitySolver;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/// An SCF-like loop: the Hubbard model on a ring, in mean field. Each spin has half of the ranks.
public final class TwoSpins {
    private static final int SITES = 240;
    private static final double REPULSION = 4;

    private TwoSpins() {}

    /// Runs on any number of ranks. A single rank takes the spins in turn.
    public static void main(String[] args) {
        try (Context ctx = Context.open();
                Context half = ctx.split(ctx.rank() % 2)) {
            Blocking sites = Blocking.of(12).repeatTo(SITES);
            DensityOptions options = DensityOptions.DEFAULT.withFilter(1e-9).withWarmStart(true);
            Map<Integer, DensitySolver> solvers = new TreeMap<>();
            IntStream.range(0, 2)
                    .filter(spin -> ctx.size() == 1 || spin == ctx.rank() % 2)
                    .forEach(spin ->
                            solvers.put(spin, DensitySolver.of(BlockSparseMatrix.identity(half, sites), options)));

            // The electrons on each site, first those of one spin and then those of the other.
            double[] electrons = IntStream.range(0, 2 * SITES)
                    .mapToDouble(i -> (i + i / SITES) % 2)
                    .toArray();
            for (double change = 1; change > 1e-7; ) {
                double[] mine = new double[electrons.length];
                solvers.forEach((spin, solver) -> {
                    try (BlockSparseMatrix h = hamiltonian(half, sites, electrons, 1 - spin);
                            DensityResult result = solver.solve(h, SITES / 2)) {
                        System.arraycopy(result.density().diagonal(), 0, mine, spin * SITES, SITES);
                    }
                });
                double[] next = ctx.allReduce(mine, Reduction.MAX);
                change = IntStream.range(0, next.length)
                        .mapToDouble(i -> Math.abs(next[i] - electrons[i]))
                        .max()
                        .orElseThrow();
                System.arraycopy(next, 0, electrons, 0, next.length);
            }
            if (ctx.rank() == 0) {
                System.out.printf(Locale.ROOT, "magnetisation=%.5f%n", electrons[1] - electrons[SITES + 1]);
            }
        }
    }

    /// Electrons hop to their neighbours, and are repelled by those of the other spin.
    private static BlockSparseMatrix hamiltonian(Context ctx, Blocking sites, double[] electrons, int otherSpin) {
        Distribution dealt = Distribution.balanced(ProcessGrid.squarest(ctx.size()), sites, sites);
        BlockBuilder builder =
                BlockSparseMatrix.builder(ctx, sites, sites, dealt, Symmetry.SYMMETRIC, ElementType.DOUBLE);
        for (int site = ctx.rank(); site < SITES; site += ctx.size()) {
            builder.addElement(site, site, REPULSION * electrons[otherSpin * SITES + site]);
            builder.addElement(site, (site + 1) % SITES, -1);
        }
        return builder.build();
    }
}
