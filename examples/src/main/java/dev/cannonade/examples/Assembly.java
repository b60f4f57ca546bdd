package dev.cannonade.examples;

import dev.cannonade.comm.Context;
import dev.cannonade.comm.DeviceVector;
import dev.cannonade.comm.GatherScatter;
import dev.cannonade.comm.Reduction;
import java.util.Arrays;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/// Gather-scatter as a finite-element code uses it: assembles the lumped mass matrix of a square mesh, on the
/// device.
public final class Assembly {
    private static final int SIDE = 60;

    private Assembly() {}

    /// Runs on any number of ranks.
    public static void main(String[] args) {
        try (Context ctx = Context.open()) {
            // Each element keeps its own copy of its four corners, and knows their numbers in the whole mesh.
            long[] corners = IntStream.range(
                            SIDE * SIDE * ctx.rank() / ctx.size(), SIDE * SIDE * (ctx.rank() + 1) / ctx.size())
                    .mapToLong(element -> element + element / SIDE)
                    .flatMap(first -> LongStream.of(first, first + 1, first + SIDE + 1, first + SIDE + 2))
                    .toArray();
            double[] quarters = new double[corners.length];
            Arrays.fill(quarters, 0.25);

            try (GatherScatter assembly = GatherScatter.of(ctx, corners);
                    DeviceVector mass = DeviceVector.of(ctx, quarters)) {
                assembly.apply(mass, Reduction.SUM);
                // A node that n elements share now holds n / 4 in each of its n copies.
                double nodes = ctx.allReduce(
                        DoubleStream.of(mass.toArray()).map(m -> 0.25 / m).sum(), Reduction.SUM);
                if (ctx.rank() == 0) {
                    System.out.println("nodes=" + Math.round(nodes) + " with " + assembly.method());
                }
            }
        }
    }
}
