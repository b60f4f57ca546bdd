package dev.cannonade.core.memory;

import dev.cannonade.core.natives.LibC;

/// Host memory from the C library, on huge pages when it is large: page faults and TLB misses are dear.
public final class HostAllocator implements Allocator {
    private static final long HUGE_PAGE = 2L << 20;

    @Override
    public long allocate(long bytes) {
        long alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : 256;
        long address = LibC.alignedAlloc(alignment, Math.ceilDiv(bytes, alignment) * alignment);
        if (address != 0 && bytes >= HUGE_PAGE) {
            LibC.adviseHugePages(address, bytes / HUGE_PAGE * HUGE_PAGE);
        }
        return address;
    }

    @Override
    public void free(long address) {
        LibC.free(address);
    }
}
