package dev.cannonade.dense;

/// Takes the elements of a matrix.
@FunctionalInterface
public interface ElementVisitor {
    /// Takes the element at a place, counted from 0.
    void visit(int row, int col, double value);
}
