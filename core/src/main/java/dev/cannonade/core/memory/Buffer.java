package dev.cannonade.core.memory;

import java.lang.foreign.MemorySegment;

/// A piece of a [MemoryPool]. Its contents start undefined.
public final class Buffer implements AutoCloseable {
    private final MemoryPool pool;
    private final long address;
    private final long bytes;
    private final long capacity;

    Buffer(MemoryPool pool, long address, long bytes, long capacity) {
        this.pool = pool;
        this.address = address;
        this.bytes = bytes;
        this.capacity = capacity;
    }

    /// Where it starts, in the address space of its pool.
    public long address() {
        return address;
    }

    /// The size that was asked for.
    public long bytes() {
        return bytes;
    }

    long capacity() {
        return capacity;
    }

    /// The contents of a buffer in host memory, valid until it is closed.
    public MemorySegment segment() {
        return Host.segment(address, bytes);
    }

    /// Hands the memory back for reuse. Closing twice is harmless.
    @Override
    public void close() {
        pool.release(this);
    }
}
