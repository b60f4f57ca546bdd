package dev.cannonade.dense;

/// Gives the elements of a matrix.
@FunctionalInterface
public interface ElementFunction {
    /// The element at a place, counted from 0.
    double at(int row, int col);
}
