package dev.cannonade.core;

/// The base of Cannonade's own failures. The message is a sentence for the user: cause first, then the remedy.
///
/// A wrong argument is an [IllegalArgumentException], and use after close an [IllegalStateException].
public abstract class CannonadeException extends RuntimeException {
    private static final long serialVersionUID = 1;

    CannonadeException(String message) {
        super(message);
    }
}
