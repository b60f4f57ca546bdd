package dev.cannonade.comm.backend.mpi;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.cannonade.core.CommunicationException;
import dev.cannonade.core.natives.LibC;
import dev.cannonade.core.natives.NativeLibrary;
import dev.cannonade.core.topology.Machine;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The MPI library of this process, loaded but not necessarily started.
public final class MpiLibrary {
    private static final int MAX_VERSION_BYTES = 8192;
    private static final int MAX_ERROR_BYTES = 1024;
    private static @Nullable MpiLibrary loaded;

    private final NativeLibrary library;
    private final String version;
    private final MpiAbi abi;

    private MpiLibrary(NativeLibrary library) {
        this.library = library;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocate(MAX_VERSION_BYTES + 1);
            call("MPI_Get_library_version", text, arena.allocate(JAVA_INT));
            version = text.getString(0)
                    .split("[,\n]", -1)[0]
                    .replaceAll("\\s+", " ")
                    .strip();
        }
        abi = MpiAbi.of(library, version);
    }

    /// Loads the first of `candidates` that exists, unless one is loaded already.
    public static synchronized Optional<MpiLibrary> load(List<String> candidates) {
        if (loaded == null) {
            // UCX and PSM would take over SIGSEGV and SIGHUP as they load. The JVM needs SIGSEGV for its null
            // checks. Once UCX is loaded it is too late, and it would only complain of unused variables.
            if (!Machine.read(Path.of("/proc/self/maps")).contains("/libucs.so")) {
                LibC.setenvIfUnset("UCX_ERROR_SIGNALS", "");
                LibC.setenvIfUnset("UCX_DEBUG_SIGNO", "0");
            }
            LibC.setenvIfUnset("IPATH_NO_BACKTRACE", "1");
            LibC.setenvIfUnset("HFI_NO_BACKTRACE", "1");
            loaded = NativeLibrary.findGlobal(candidates).map(MpiLibrary::new).orElse(null);
        }
        return Optional.ofNullable(loaded);
    }

    static synchronized MpiLibrary current() {
        return Objects.requireNonNull(loaded, "MPI is not loaded");
    }

    /// The vendor and version, and the file.
    public String description() {
        return version + " (" + library.name() + ")";
    }

    GpuAwareness gpuAwareness() {
        String query = "MPIX_Query_cuda_support";
        Optional<Boolean> answer = library.has(query) ? Optional.of(library.status(query) != 0) : Optional.empty();
        return new GpuAwareness(version, answer, System.getenv(), Files.exists(Path.of("/dev/hfi1_0")));
    }

    MpiAbi abi() {
        return abi;
    }

    NativeLibrary symbols() {
        return library;
    }

    void call(String function, Object... arguments) {
        check(library.status(function, arguments), function);
    }

    /// Calls a function whose last argument is an `int` result.
    int query(String function, Object... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment result = arena.allocate(JAVA_INT);
            Object[] all = Arrays.copyOf(arguments, arguments.length + 1);
            all[arguments.length] = result;
            call(function, all);
            return result.get(JAVA_INT, 0);
        }
    }

    void check(int status, String function) {
        if (status != 0) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment text = arena.allocate(MAX_ERROR_BYTES + 1);
                library.status("MPI_Error_string", status, text, arena.allocate(JAVA_INT));
                throw new CommunicationException(
                        "%s failed with error %d: %s".formatted(function, status, text.getString(0)));
            }
        }
    }
}
