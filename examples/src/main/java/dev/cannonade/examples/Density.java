package dev.cannonade.examples;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.cannonade.comm.Context;
import dev.cannonade.sparse.block.BlockBuilder;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.functions.DensityOptions;
import dev.cannonade.sparse.functions.DensityResult;
import dev.cannonade.sparse.functions.DensitySolver;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/// The density matrix of 64 water molecules, from the overlap and Hamiltonian that CP2K gave for a cell of 8.
public final class Density {
    private static final int CELLS = 8;
    private static final int CELL_ORDER = 184;
    private static final int OCCUPIED = 256;

    private Density() {}

    /// Runs on any number of ranks.
    public static void main(String[] args) throws IOException {
        try (Context ctx = Context.open()) {
            BlockSparseMatrix s = tile(ctx, "S.cells.gz");
            BlockSparseMatrix h = tile(ctx, "H.cells.gz");
            try (DensitySolver solver = DensitySolver.of(s, DensityOptions.DEFAULT);
                    DensityResult result = solver.solve(h, OCCUPIED)) {
                if (ctx.rank() == 0) {
                    String backend = ctx.backend().name().toLowerCase(Locale.ROOT);
                    System.out.println(
                            "backend=" + backend + " ranks=" + ctx.size() + " band_energy=" + result.bandEnergy());
                }
            }
        }
    }

    /// Tiles 2 x 2 x 2 cells. A line `a b c row col value` couples a cell to the one at the offset (a, b, c), and
    /// stands for its mirror image too. The ranks share out the cells, and the builder finds each element's owner.
    private static BlockSparseMatrix tile(Context ctx, String file) throws IOException {
        Blocking molecules = Blocking.of(23).repeatTo(CELLS * CELL_ORDER);
        BlockBuilder builder = BlockSparseMatrix.builder(ctx, molecules, molecules);
        InputStream text = new GZIPInputStream(Objects.requireNonNull(Density.class.getResourceAsStream(file)));
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(text, US_ASCII))) {
            lines.lines().map(line -> line.split(" ", -1)).forEach(fields -> {
                int[] n = Stream.of(fields).limit(5).mapToInt(Integer::parseInt).toArray();
                double value = Double.parseDouble(fields[5]);
                boolean diagonal = n[0] == 0 && n[1] == 0 && n[2] == 0 && n[3] == n[4];
                for (int cell = ctx.rank(); cell < CELLS; cell += ctx.size()) {
                    int other = cell ^ ((n[0] & 1) << 2 | (n[1] & 1) << 1 | (n[2] & 1));
                    int i = CELL_ORDER * cell + n[3] - 1;
                    int j = CELL_ORDER * other + n[4] - 1;
                    builder.addElement(i, j, value);
                    builder.addElement(j, i, diagonal ? 0 : value);
                }
            });
        }
        return builder.build();
    }
}
