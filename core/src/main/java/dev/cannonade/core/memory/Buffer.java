package dev.cannonade.core.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// A piece of a [MemoryPool]. Its contents start undefined.
public final class Buffer implements AutoCloseable {
    private final MemoryPool pool;
    private final long address;
    private final long bytes;
    private final long capacity;
    private @Nullable MemorySegment lasting;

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

    /// The contents of an open buffer in host memory, for code that may outlive it. Once this has been called,
    /// closing leaves the memory to the segment, and it is freed when that is unreachable.
    public synchronized MemorySegment lastingSegment() {
        if (lasting == null) {
            lasting = MemorySegment.ofAddress(address).reinterpret(bytes, Arena.ofAuto(), pool.disown(this));
        }
        return lasting;
    }

    /// Hands the memory back for reuse. Closing twice is harmless.
    @Override
    public void close() {
        pool.release(this);
    }
}
