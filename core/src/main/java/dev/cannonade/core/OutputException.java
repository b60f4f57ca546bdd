package dev.cannonade.core;

/// A file could not be written. If it existed, it is as it was.
public final class OutputException extends CannonadeException {
    private static final long serialVersionUID = 1;

    /// Makes the exception from a sentence for the user.
    public OutputException(String message) {
        super(message);
    }
}
