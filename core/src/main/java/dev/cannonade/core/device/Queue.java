package dev.cannonade.core.device;

import java.lang.foreign.MemorySegment;

/// Work that a device does in order. Calls may return before the work is done, unless they say otherwise.
public interface Queue {
    /// Copies any host data to the device. `from` may be reused on return.
    void upload(MemorySegment from, long to);

    /// Fills `to` from the device, and returns when it is filled.
    void download(long from, MemorySegment to);

    /// Copies between any two of device memory and pinned memory.
    void copy(long from, long to, long bytes);

    /// Clears device memory.
    void zero(long address, long bytes);

    /// Marks the work queued so far. The caller closes the event.
    Event record();

    /// Returns when the work queued so far is done.
    void finish();
}
