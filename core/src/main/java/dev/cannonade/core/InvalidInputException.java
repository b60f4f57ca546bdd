package dev.cannonade.core;

/// A file is missing or malformed, or a matrix lacks a property that the operation needs.
public final class InvalidInputException extends CannonadeException {
    private static final long serialVersionUID = 1;

    /// Makes the exception from a sentence for the user.
    public InvalidInputException(String message) {
        super(message);
    }
}
