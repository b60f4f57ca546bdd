package dev.cannonade.sparse.block.kernel.cuda;

import dev.cannonade.core.ElementType;
import dev.cannonade.sparse.block.kernel.LocalProduct;
import dev.cannonade.sparse.block.storage.LocalShape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/// The cells of `half_cells.cuh` for blocks of m x k times blocks of k x n.
record HalfCells(Side m, Side k, Side n, ElementType type) {
    /// The side of a tensor-core tile.
    private static final int TILE = 8;

    private static final int MAX_TILES = 4;

    /// One dimension: its block sizes, and the tiles of a cell.
    record Side(int[] sizes, int tiles) {
        /// A cell costs as if it had a tile more, which is what favours large ones.
        static Side of(int[] sizes) {
            int[] typical = commonSize(sizes) > 0 ? new int[] {sizes[0]} : sizes;
            Side best = IntStream.rangeClosed(1, MAX_TILES)
                    .mapToObj(tiles -> new Side(typical, tiles))
                    .min(Comparator.comparingDouble(side -> side.paddedLength() * (1 + 1.0 / side.tiles)))
                    .orElseThrow();
            return new Side(sizes, best.tiles);
        }

        int[] padded() {
            return IntStream.of(sizes).map(this::padded).toArray();
        }

        private int padded(int size) {
            return Math.ceilDiv(size, TILE * tiles) * TILE * tiles;
        }

        long paddedLength() {
            return IntStream.of(sizes).mapToLong(this::padded).sum();
        }

        /// The share of the padded length that the blocks fill.
        double fill() {
            return IntStream.of(sizes).asLongStream().sum() / (double) Math.max(1, paddedLength());
        }

        boolean hasOneCell() {
            return IntStream.of(sizes).allMatch(size -> size <= TILE * tiles);
        }
    }

    static HalfCells of(LocalProduct product) {
        LocalShape a = product.a().shape();
        return new HalfCells(
                Side.of(a.rowSizes()),
                Side.of(a.colSizes()),
                Side.of(product.b().shape().colSizes()),
                a.type());
    }

    /// The size of all blocks, or 0 if they differ.
    static int commonSize(int[] sizes) {
        int last = sizes.length - 1;
        return last >= 0 && Arrays.equals(sizes, 0, last, sizes, 1, last + 1) ? sizes[0] : 0;
    }

    /// A shape of floats whose blocks take as much memory as the cells of A.
    LocalShape packedA() {
        return inFloats(m, k);
    }

    /// The same for B.
    LocalShape packedB() {
        return inFloats(k, n);
    }

    private LocalShape inFloats(Side rows, Side cols) {
        return new LocalShape(
                rows.padded(),
                IntStream.of(cols.padded()).map(size -> size / 2 * type.parts()).toArray(),
                ElementType.FLOAT);
    }

    /// The macros that `multiply_graded.cu` takes from the sizes, in a list that may grow.
    List<String> macros() {
        List<String> macros = new ArrayList<>(CudaBlockKernels.macros(type));
        macros.addAll(List.of(
                "M_TILES=" + m.tiles,
                "K_TILES=" + k.tiles,
                "N_TILES=" + n.tiles,
                "M_SIZE=" + commonSize(m.sizes),
                "K_SIZE=" + commonSize(k.sizes),
                "N_SIZE=" + commonSize(n.sizes),
                "ONE_CELL=" + (m.hasOneCell() && k.hasOneCell() && n.hasOneCell() ? 1 : 0)));
        return macros;
    }
}
