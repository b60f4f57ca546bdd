package dev.cannonade.bench.suites;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.cannonade.core.DeviceException;
import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.core.device.cuda.CudaLibraries;
import dev.cannonade.core.natives.NativeLibrary;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/// `cublasDgemmBatched` on the compute queue. The library itself has no use for it, so it is bound here.
final class BatchedCublas implements BatchedBlas, AutoCloseable {
    private static final int NOT_TRANSPOSED = 0;

    private final NativeLibrary library = CudaLibraries.find("CUDA_HOME", "libcublas.so.13", "libcublas.so.12")
            .orElseThrow(() -> new DeviceException("this baseline needs cuBLAS 12 or 13; set CUDA_HOME"));
    private final MemorySegment one = Arena.ofAuto().allocateFrom(JAVA_DOUBLE, 1);
    private final CudaDevice device;
    private final long handle;

    BatchedCublas(CudaDevice device) {
        this.device = device;
        MemorySegment created = Arena.ofAuto().allocate(JAVA_LONG);
        call("cublasCreate_v2", created);
        handle = created.get(JAVA_LONG, 0);
        call("cublasSetStream_v2", handle, device.compute().handle());
    }

    private void call(String function, Object... arguments) {
        int status = device.whileCurrent(() -> library.status(function, arguments));
        if (status != 0) {
            throw new DeviceException(function + " failed with " + library.text("cublasGetStatusName", status));
        }
    }

    @Override
    public void addProducts(Batch batch) {
        call(
                "cublasDgemmBatched",
                handle,
                NOT_TRANSPOSED,
                NOT_TRANSPOSED,
                batch.m(),
                batch.n(),
                batch.k(),
                one,
                batch.a(),
                batch.m(),
                batch.b(),
                batch.k(),
                one,
                batch.c(),
                batch.m(),
                batch.count());
    }

    @Override
    public void close() {
        call("cublasDestroy_v2", handle);
    }
}
