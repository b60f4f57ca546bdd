package dev.cannonade.core;

/// An iteration did not converge. Every rank throws it, and the context stays usable.
public final class ConvergenceException extends CannonadeException {
    private static final long serialVersionUID = 1;

    /// Makes the exception from a sentence for the user.
    public ConvergenceException(String message) {
        super(message);
    }
}
