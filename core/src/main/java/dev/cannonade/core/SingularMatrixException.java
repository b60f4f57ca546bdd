package dev.cannonade.core;

/// A factorisation met a pivot that it cannot use: the matrix is singular, not positive definite, or not finite.
/// Every rank throws it, and the context stays usable.
public final class SingularMatrixException extends CannonadeException {
    private static final long serialVersionUID = 1;

    private final int pivot;

    /// Makes the exception from a sentence for the user.
    public SingularMatrixException(String message, int pivot) {
        super(message);
        this.pivot = pivot;
    }

    /// The first pivot that failed, counted from 0.
    public int pivot() {
        return pivot;
    }
}
