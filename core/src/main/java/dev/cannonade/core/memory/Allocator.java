package dev.cannonade.core.memory;

/// Where a [MemoryPool] gets its memory.
public interface Allocator {
    /// The address of `bytes` fresh bytes, aligned to 256, or 0 if the system has none.
    long allocate(long bytes);

    /// Returns memory to the system, after all queued work that uses it.
    void free(long address);

    /// Whether a call takes so long, or so holds up other work, that memory is better spent than calls.
    default boolean isSlow() {
        return false;
    }
}
