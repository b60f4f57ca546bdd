package dev.cannonade.core.device.cuda;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.cannonade.core.DeviceException;
import dev.cannonade.core.natives.NativeLibrary;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/// NVIDIA's run-time compiler. JCuda's own binding loads with CUDA 12 only, and this one with 12 and 13.
final class Nvrtc {
    private static final Optional<NativeLibrary> LIBRARY =
            CudaLibraries.find("CUDA_PATH", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so");

    private Nvrtc() {}

    static boolean available() {
        return LIBRARY.isPresent();
    }

    static String version() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment major = arena.allocate(JAVA_INT);
            MemorySegment minor = arena.allocate(JAVA_INT);
            call("nvrtcVersion", major, minor);
            return major.get(JAVA_INT, 0) + "." + minor.get(JAVA_INT, 0);
        }
    }

    /// Compiles to machine code, so that a driver older than the toolkit can still load it.
    static byte[] compile(KernelSource source, List<String> options) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment handle = arena.allocate(ADDRESS);
            call(
                    "nvrtcCreateProgram",
                    handle,
                    arena.allocateFrom(source.text()),
                    arena.allocateFrom(source.name()),
                    source.headers().size(),
                    strings(arena, source.headers().values()),
                    strings(arena, source.headers().keySet()));
            MemorySegment program = handle.get(ADDRESS, 0);
            try {
                int status = library().status("nvrtcCompileProgram", program, options.size(), strings(arena, options));
                if (status != 0) {
                    String log = output(arena, program, "nvrtcGetProgramLog").getString(0);
                    throw failure("nvrtcCompileProgram of " + source.name(), status, "\n" + log.strip());
                }
                return output(arena, program, "nvrtcGetCUBIN").toArray(JAVA_BYTE);
            } finally {
                call("nvrtcDestroyProgram", handle);
            }
        }
    }

    private static MemorySegment output(Arena arena, MemorySegment program, String getter) {
        MemorySegment size = arena.allocate(JAVA_LONG);
        call(getter + "Size", program, size);
        MemorySegment output = arena.allocate(size.get(JAVA_LONG, 0));
        call(getter, program, output);
        return output;
    }

    private static MemorySegment strings(Arena arena, Collection<String> strings) {
        MemorySegment array = arena.allocate(ADDRESS, strings.size() + 1L);
        int index = 0;
        for (String string : strings) {
            array.setAtIndex(ADDRESS, index++, arena.allocateFrom(string));
        }
        return array;
    }

    private static NativeLibrary library() {
        return LIBRARY.orElseThrow();
    }

    private static void call(String function, Object... arguments) {
        int status = library().status(function, arguments);
        if (status != 0) {
            throw failure(function, status, "");
        }
    }

    private static DeviceException failure(String call, int status, String log) {
        return new DeviceException(
                "%s failed with %s (%d)%s".formatted(call, library().text("nvrtcGetErrorString", status), status, log));
    }
}
