package dev.cannonade.core;

/// Another rank has left or failed, or a message could not be moved. The context can only be closed.
public final class CommunicationException extends CannonadeException {
    private static final long serialVersionUID = 1;

    /// Makes the exception from a sentence for the user.
    public CommunicationException(String message) {
        super(message);
    }
}
