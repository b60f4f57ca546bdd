package dev.cannonade.core;

/// A GPU or a native library failed.
public final class DeviceException extends CannonadeException {
    private static final long serialVersionUID = 1;

    /// Makes the exception from a sentence for the user.
    public DeviceException(String message) {
        super(message);
    }
}
