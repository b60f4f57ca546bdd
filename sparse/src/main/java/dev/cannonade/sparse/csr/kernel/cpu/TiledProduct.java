package dev.cannonade.sparse.csr.kernel.cpu;

import dev.cannonade.dense.kernel.Tile;
import dev.cannonade.sparse.csr.kernel.RowProduct;

/// A product whose long rows go tile by tile, after the others.
record TiledProduct(RowProduct others, RowProduct tiles) implements RowProduct {
    @Override
    public void setValues(double[] values) {
        others.setValues(values);
        tiles.setValues(values);
    }

    /// To `others` the long rows are empty, so it only scales them.
    @Override
    public void multiply(double alpha, Tile x, double beta, Tile y) {
        others.multiply(alpha, x, beta, y);
        tiles.multiply(alpha, x, 1, y);
    }

    @Override
    public String description() {
        return others.description() + ", with long rows tiled";
    }

    @Override
    public void close() {
        others.close();
        tiles.close();
    }
}
