package dev.cannonade.core.device.cuda;

import dev.cannonade.core.memory.Allocator;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/// Memory from the CUDA driver: on the card, or pinned on the host.
final class CudaAllocator implements Allocator {
    private final CudaContext context;
    private final boolean pinned;

    /// JCuda frees only through the object that it filled in.
    private final Map<Long, CUdeviceptr> pointers = new ConcurrentHashMap<>();

    private CudaAllocator(CudaContext context, boolean pinned) {
        this.context = context;
        this.pinned = pinned;
    }

    static CudaAllocator onCard(CudaContext context) {
        return new CudaAllocator(context, false);
    }

    static CudaAllocator pinned(CudaContext context) {
        return new CudaAllocator(context, true);
    }

    @Override
    public long allocate(long bytes) {
        CUdeviceptr pointer = new CUdeviceptr();
        int status = context.status(
                () -> pinned ? JCudaDriver.cuMemAllocHost(pointer, bytes) : JCudaDriver.cuMemAlloc(pointer, bytes));
        if (status == CUresult.CUDA_ERROR_OUT_OF_MEMORY) {
            return 0;
        }
        CudaDriver.check(status, pinned ? "cuMemAllocHost" : "cuMemAlloc");
        long address = CudaContext.address(pointer);
        pointers.put(address, pointer);
        return address;
    }

    /// Freeing waits for all ranks of the process on this card.
    @Override
    public boolean isSlow() {
        return !pinned;
    }

    @Override
    public void free(long address) {
        CUdeviceptr pointer = Objects.requireNonNull(pointers.remove(address));
        context.call("cuCtxSynchronize", JCudaDriver::cuCtxSynchronize);
        if (pinned) {
            context.call("cuMemFreeHost", () -> JCudaDriver.cuMemFreeHost(pointer));
        } else {
            context.call("cuMemFree", () -> JCudaDriver.cuMemFree(pointer));
        }
    }
}
