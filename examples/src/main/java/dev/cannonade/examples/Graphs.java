package dev.cannonade.examples;

import dev.cannonade.comm.Context;
import dev.cannonade.sparse.csr.CsrMatrix;
import java.nio.file.Path;
import java.util.stream.IntStream;

/// The input of the graph examples.
final class Graphs {
    private static final int NODES = 1000;

    private Graphs() {}

    /// The file that the argument names, if there is one. Otherwise node `i` links to `i + 1` and to `i / 3`.
    static CsrMatrix given(Context ctx, String[] args) {
        if (args.length > 0) {
            return CsrMatrix.read(ctx, Path.of(args[0]));
        }
        int[] edges = IntStream.range(0, 2 * NODES)
                .filter(edge -> edge % ctx.size() == ctx.rank())
                .toArray();
        int[] from = IntStream.of(edges).map(edge -> edge / 2).toArray();
        int[] to = IntStream.of(edges)
                .map(edge -> edge % 2 == 0 ? (edge / 2 + 1) % NODES : edge / 2 / 3)
                .toArray();
        return CsrMatrix.ofCoordinates(
                ctx,
                NODES,
                NODES,
                from,
                to,
                IntStream.of(edges).mapToDouble(_ -> 1).toArray());
    }
}
