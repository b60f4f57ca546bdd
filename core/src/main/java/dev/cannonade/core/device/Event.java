package dev.cannonade.core.device;

/// A point in a [Queue].
public interface Event extends AutoCloseable {
    /// Returns when the queue has passed this point.
    void await();

    /// Releases the event.
    @Override
    void close();
}
