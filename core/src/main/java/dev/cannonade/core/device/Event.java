package dev.cannonade.core.device;

/// A point in a [Queue].
public interface Event extends AutoCloseable {
    /// Returns when the queue has passed this point.
    void await();

    /// Releases the event. Queues that wait for it are not affected.
    @Override
    void close();
}
