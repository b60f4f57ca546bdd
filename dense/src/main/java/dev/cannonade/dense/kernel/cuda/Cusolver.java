package dev.cannonade.dense.kernel.cuda;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.cannonade.core.DeviceException;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.core.device.cuda.CudaLibraries;
import dev.cannonade.core.memory.Buffer;
import dev.cannonade.core.natives.NativeLibrary;
import dev.cannonade.dense.kernel.Tile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// A dense cuSOLVER handle on the compute queue.
final class Cusolver implements AutoCloseable {
    private static final int LOWER = 0;
    private static final int WITH_VECTORS = 1;
    private static final int A_X_IS_W_B_X = 1;
    /// The workspace starts this far into its buffer, after the status.
    private static final int STATUS_BYTES = 256;
    private static final List<String> STATUS_NAMES = List.of(
            "SUCCESS",
            "NOT_INITIALIZED",
            "ALLOC_FAILED",
            "INVALID_VALUE",
            "ARCH_MISMATCH",
            "MAPPING_ERROR",
            "EXECUTION_FAILED",
            "INTERNAL_ERROR",
            "MATRIX_TYPE_NOT_SUPPORTED",
            "NOT_SUPPORTED");

    private final NativeLibrary library;
    private final CudaDevice device;
    private final long handle;

    Cusolver(CudaDevice device) {
        this.device = device;
        library = CudaLibraries.find("CUDA_HOME", "libcusolver.so.12", "libcusolver.so.11")
                .orElseThrow(() -> new DeviceException(
                        "cuSOLVER (libcusolver.so) was not found; load the CUDA toolkit's module or set CUDA_HOME"));
        handle = result("cusolverDnCreate", List.of());
        call("cusolverDnSetStream", List.of(handle, device.compute().handle()));
    }

    String description() {
        return IntStream.range(0, 3)
                .mapToObj(part -> Long.toString(result("cusolverGetProperty", List.of(part))))
                .collect(Collectors.joining(".", "cuSOLVER ", ""));
    }

    private void call(String function, List<?> arguments, Object... more) {
        int status = device.whileCurrent(() -> library.status(
                function, Stream.concat(arguments.stream(), Stream.of(more)).toArray()));
        if (status != 0) {
            throw new DeviceException("%s failed with %s (%d)"
                    .formatted(
                            function,
                            status < STATUS_NAMES.size() ? "CUSOLVER_STATUS_" + STATUS_NAMES.get(status) : "an error",
                            status));
        }
    }

    /// Calls a function whose last argument receives an int or a pointer.
    private long result(String function, List<?> arguments) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment result = arena.allocate(JAVA_LONG);
            call(function, arguments, result);
            return result.get(JAVA_LONG, 0);
        }
    }

    private static String routine(Tile tile, String name) {
        return "cusolverDn" + (tile.type() == ElementType.FLOAT ? "S" : "D") + name;
    }

    void getrf(Tile a, long pivots) {
        List<?> arguments = List.of(handle, a.rows(), a.cols(), a.address(), a.pitch());
        long elements = result(routine(a, "getrf_bufferSize"), arguments);
        try (Buffer work =
                device.memory().allocate(STATUS_BYTES + elements * a.type().bytes())) {
            call(routine(a, "getrf"), arguments, work.address() + STATUS_BYTES, pivots, work.address());
        }
    }

    int potrf(Tile a) {
        return info(a, "potrf", List.of(handle, LOWER, a.rows(), a.address(), a.pitch()));
    }

    int eigen(Tile a, @Nullable Tile b, Tile values) {
        return b == null
                ? info(
                        a,
                        "syevd",
                        List.of(handle, WITH_VECTORS, LOWER, a.rows(), a.address(), a.pitch(), values.address()))
                : info(
                        a,
                        "sygvd",
                        List.of(
                                handle,
                                A_X_IS_W_B_X,
                                WITH_VECTORS,
                                LOWER,
                                a.rows(),
                                a.address(),
                                a.pitch(),
                                b.address(),
                                b.pitch(),
                                values.address()));
    }

    /// Calls a routine whose further arguments are a workspace, its length and the status.
    private int info(Tile a, String name, List<?> arguments) {
        int elements = (int) result(routine(a, name + "_bufferSize"), arguments);
        try (Buffer work = device.memory()
                .allocate(STATUS_BYTES + (long) elements * a.type().bytes())) {
            call(routine(a, name), arguments, work.address() + STATUS_BYTES, elements, work.address());
            return device.downloadInts(work.address(), 1)[0];
        }
    }

    @Override
    public void close() {
        call("cusolverDnDestroy", List.of(handle));
    }
}
