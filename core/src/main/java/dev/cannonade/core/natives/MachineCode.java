package dev.cannonade.core.natives;

import dev.cannonade.core.DeviceException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;

/// Makes generated code callable, for the life of the process. Its pages are never writable and executable at once.
public final class MachineCode {
    private static final int PAGE_BYTES = 4096;

    /// Kernels start at different places in their pages, or their loops would all compete for a few sets of the
    /// instruction cache.
    private static final int STAGGER_BYTES = 5 * 64;

    private static final AtomicInteger LOADED = new AtomicInteger();

    private MachineCode() {}

    /// The address of a copy of `code` that may run.
    public static MemorySegment load(byte[] code) {
        int start = LOADED.getAndIncrement() % PAGE_BYTES * STAGGER_BYTES % PAGE_BYTES;
        long bytes = (long) start + code.length;
        long pages = LibC.mapPages(bytes);
        if (pages != 0) {
            MemorySegment entry = MemorySegment.ofAddress(pages + start).reinterpret(code.length);
            entry.copyFrom(MemorySegment.ofArray(code));
            if (LibC.makeExecutable(pages, bytes)) {
                return entry;
            }
        }
        throw new DeviceException(
                "the system refuses memory for generated code; set CANNONADE_MACHINE_CODE=false to use the Vector API instead");
    }
}
