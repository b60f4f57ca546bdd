package dev.cannonade.core.memory;

import dev.cannonade.core.MemoryBudgetException;
import dev.cannonade.core.settings.Spelling;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/// Hands out [Buffer]s within a budget, and keeps closed ones for reuse. Thread-safe.
///
/// A closed buffer may be reused at once. That is safe on a GPU because all work on it is ordered by the compute
/// queue: a transfer waits for an event of that queue, and is itself awaited before its buffers close.
public final class MemoryPool implements AutoCloseable {
    /// Kernels may read, but never write, this far past the end of a buffer.
    public static final int SLACK_BYTES = 512;

    private static final long MIN_CAPACITY = 256;
    private static final long MAX_ROUNDING = 8L << 20;
    private static final long IDLE_ALLOWANCE = 64L << 20;

    /// A buffer that is larger than it need be wastes at most one of so many parts of the budget.
    private static final int SPARE_PARTS = 256;

    private final Allocator allocator;
    private final String description;
    private final long budget;
    private final Set<Buffer> live = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Set<Buffer> disowned = Collections.newSetFromMap(new IdentityHashMap<>());
    private final NavigableMap<Long, ArrayDeque<Long>> idleByCapacity = new TreeMap<>();
    private final Set<Object> matrices = ConcurrentHashMap.newKeySet();
    private long usedBytes;
    private long idleBytes;
    private long peakBytes;
    private boolean abandoned;
    private boolean closed;

    /// Makes an empty pool; `description` names the memory in errors, as in "host memory".
    public MemoryPool(Allocator allocator, String description, long budget) {
        this.allocator = allocator;
        this.description = description;
        this.budget = budget;
    }

    /// Reserves `bytes` bytes.
    ///
    /// @throws MemoryBudgetException if the budget or the system has no room
    public synchronized Buffer allocate(long bytes) {
        if (closed) {
            throw new IllegalStateException("the context is closed");
        }
        require(bytes);
        long capacity = capacityFor(bytes);
        ArrayDeque<Long> idle = idleByCapacity.get(capacity);
        long address = idle == null ? fresh(capacity) : takeIdle(capacity, idle);
        Buffer buffer = new Buffer(this, address, bytes, capacity);
        live.add(buffer);
        usedBytes += capacity;
        peakBytes = Math.max(peakBytes, usedBytes);
        return buffer;
    }

    /// A slow allocator is spared a call if a larger buffer is idle, and there is room to spare.
    private long capacityFor(long bytes) {
        long own = Math.min(sizeClass(bytes), Math.max(bytes, budget - usedBytes));
        Long idle = allocator.isSlow() && usedBytes < budget / 2 ? idleByCapacity.ceilingKey(own) : null;
        long spare = Math.min(Math.max(own / 4, Math.min(own, MAX_ROUNDING)), budget / SPARE_PARTS);
        return idle != null && idle - own <= spare ? idle : own;
    }

    /// Fails as [#allocate] would if `bytes` more did not fit, so that a job in many pieces can name its whole
    /// need.
    public synchronized void require(long bytes) {
        if (bytes > budget - usedBytes) {
            throw new MemoryBudgetException(
                    "the job needs %s more %s, with %s in use and a budget of %s a rank; %sraise the budget (--memory), use more nodes or filter harder"
                            .formatted(
                                    Spelling.bytes(bytes),
                                    description,
                                    Spelling.bytes(usedBytes),
                                    Spelling.bytes(budget),
                                    adviceToClose()));
        }
    }

    /// The open matrices that live in this pool, for their owners to keep up to date.
    public Set<Object> matrices() {
        return matrices;
    }

    /// The first remedy for a lack of memory, to be followed by the others. Empty if no matrix is open.
    public String adviceToClose() {
        int open = matrices.size();
        return switch (open) {
            case 0 -> "";
            case 1 -> "close the 1 open matrix if it is no longer needed, ";
            default ->
                "close those of the " + open + " open matrices that are no longer needed (only close() frees one), ";
        };
    }

    /// What a buffer of `bytes` takes of the budget. There are eight classes to an octave, so at most an eighth is
    /// wasted.
    public static long sizeClass(long bytes) {
        long step = Math.clamp(Long.highestOneBit(bytes) / 8, MIN_CAPACITY, MAX_ROUNDING);
        return Math.max(1, Math.ceilDiv(bytes, step)) * step;
    }

    private long takeIdle(long capacity, ArrayDeque<Long> idle) {
        long address = idle.pop();
        if (idle.isEmpty()) {
            idleByCapacity.remove(capacity);
        }
        idleBytes -= capacity;
        return address;
    }

    private long fresh(long capacity) {
        long needed = usedBytes + capacity;
        long highest = Math.max(peakBytes, needed);
        long allowance = allocator.isSlow() ? Math.max(IDLE_ALLOWANCE, highest / 2) : IDLE_ALLOWANCE;
        trimIdleTo(Math.min(budget, highest + highest / 2 + allowance) - needed);
        long address = allocator.allocate(capacity + SLACK_BYTES);
        if (address == 0) {
            trimIdleTo(0);
            address = allocator.allocate(capacity + SLACK_BYTES);
        }
        if (address == 0) {
            throw new MemoryBudgetException(
                    "the system refused %s of %s with %s in use, inside the budget of %s; %send other programs that hold it, or use more nodes"
                            .formatted(
                                    Spelling.bytes(capacity),
                                    description,
                                    Spelling.bytes(usedBytes),
                                    Spelling.bytes(budget),
                                    adviceToClose()));
        }
        return address;
    }

    private void trimIdleTo(long bytes) {
        while (idleBytes > bytes && !idleByCapacity.isEmpty()) {
            var largest = idleByCapacity.lastEntry();
            allocator.free(takeIdle(largest.getKey(), largest.getValue()));
        }
    }

    /// Gives up freeing an open buffer, and returns what frees it.
    synchronized Consumer<MemorySegment> disown(Buffer buffer) {
        disowned.add(buffer);
        return memory -> allocator.free(memory.address());
    }

    synchronized void release(Buffer buffer) {
        if (live.remove(buffer)) {
            usedBytes -= buffer.capacity();
            if (!disowned.remove(buffer) && !abandoned) {
                idleBytes += buffer.capacity();
                idleByCapacity
                        .computeIfAbsent(buffer.capacity(), _ -> new ArrayDeque<>())
                        .push(buffer.address());
            }
        }
    }

    /// From now on, never reuses or frees a buffer that closes: a transfer that cannot be stopped may still touch
    /// it.
    public synchronized void abandon() {
        abandoned = true;
    }

    /// The most that may be in use.
    public long budget() {
        return budget;
    }

    /// The bytes in open buffers.
    public synchronized long usedBytes() {
        return usedBytes;
    }

    /// What the budget has left.
    public synchronized long availableBytes() {
        return budget - usedBytes;
    }

    /// The most that has been in use.
    public synchronized long peakBytes() {
        return peakBytes;
    }

    /// Frees everything, open buffers too.
    @Override
    public synchronized void close() {
        closed = true;
        List.copyOf(live).forEach(this::release);
        trimIdleTo(0);
    }
}
