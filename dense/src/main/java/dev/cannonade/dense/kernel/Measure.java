package dev.cannonade.dense.kernel;

/// What is taken of each column of a tile. The order is that of `dense.cu`.
public enum Measure {
    /// The sum.
    SUM,
    /// The sum of the absolute values.
    ABSOLUTE_SUM,
    /// The largest absolute value, or NaN if there is one.
    LARGEST,
    /// The sum of the products with another tile.
    DOT;

    /// Joins the results of two parts of a column.
    public double join(double first, double second) {
        return this == LARGEST ? Math.max(first, second) : first + second;
    }
}
