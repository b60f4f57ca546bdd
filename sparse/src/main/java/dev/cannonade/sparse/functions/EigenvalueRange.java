package dev.cannonade.sparse.functions;

/// Estimates of the extreme eigenvalues of a Hermitian matrix. They lie inside its spectrum. Immutable.
public final class EigenvalueRange {
    private final double lowest;
    private final double highest;
    private final double error;

    EigenvalueRange(double lowest, double highest, double error) {
        this.lowest = lowest;
        this.highest = highest;
        this.error = error;
    }

    /// The lowest.
    public double lowest() {
        return lowest;
    }

    /// The highest.
    public double highest() {
        return highest;
    }

    /// Each estimate is within this of an eigenvalue.
    public double error() {
        return error;
    }

    @Override
    public String toString() {
        return lowest + " to " + highest + ", within " + error;
    }
}
