package dev.cannonade.core.natives;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.BitSet;
import java.util.function.Supplier;

/// The calls into the C library.
public final class LibC {
    private static final int MADV_HUGEPAGE = 14;
    private static final int PROT_READ = 1;
    private static final int PROT_WRITE = 2;
    private static final int PROT_EXEC = 4;
    private static final int MAP_PRIVATE = 2;
    private static final int MAP_ANONYMOUS = 0x20;

    private static final MethodHandle MMAP =
            bind("mmap", JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG);
    private static final MethodHandle MPROTECT = bind("mprotect", JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT);

    private static final MethodHandle ALIGNED_ALLOC = bind("aligned_alloc", JAVA_LONG, JAVA_LONG, JAVA_LONG);
    private static final MethodHandle FREE = bind("free", FunctionDescriptor.ofVoid(JAVA_LONG));
    private static final MethodHandle MADVISE = bind("madvise", JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT);
    private static final MethodHandle SETENV = bind("setenv", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT);
    private static final MethodHandle UNSETENV = bind("unsetenv", JAVA_INT, ADDRESS);
    private static final MethodHandle DLOPEN = bind("dlopen", ADDRESS, ADDRESS, JAVA_INT);
    private static final MethodHandle DLSYM = bind("dlsym", ADDRESS, ADDRESS, ADDRESS);
    private static final MethodHandle GETHOSTNAME = bind("gethostname", JAVA_INT, ADDRESS, JAVA_LONG);

    private LibC() {}

    /// The address of fresh, writable pages that are never unmapped, or 0 if there are none. Linux only.
    static long mapPages(long bytes) {
        try {
            long address =
                    (long) MMAP.invokeExact(0L, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
            return address == -1 ? 0 : address;
        } catch (Throwable t) {
            throw NativeLibrary.unchecked(t);
        }
    }

    /// Makes pages read-only and executable. Returns whether the system agreed.
    static boolean makeExecutable(long address, long bytes) {
        try {
            return (int) MPROTECT.invokeExact(address, bytes, PROT_READ | PROT_EXEC) == 0;
        } catch (Throwable t) {
            throw NativeLibrary.unchecked(t);
        }
    }

    private static MethodHandle bind(String name, MemoryLayout result, MemoryLayout... arguments) {
        return bind(name, FunctionDescriptor.of(result, arguments));
    }

    private static MethodHandle bind(String name, FunctionDescriptor signature) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), signature);
    }

    /// The address of fresh memory, or 0 if there is none. `bytes` must be a multiple of `alignment`.
    public static long alignedAlloc(long alignment, long bytes) {
        try {
            return (long) ALIGNED_ALLOC.invokeExact(alignment, bytes);
        } catch (Throwable t) {
            throw NativeLibrary.unchecked(t);
        }
    }

    /// Returns memory from [#alignedAlloc].
    public static void free(long address) {
        try {
            FREE.invokeExact(address);
        } catch (Throwable t) {
            throw NativeLibrary.unchecked(t);
        }
    }

    /// Asks for transparent huge pages. It is a hint, so a refusal is no error.
    public static void adviseHugePages(long address, long bytes) {
        try {
            int _ = (int) MADVISE.invokeExact(address, bytes, MADV_HUGEPAGE);
        } catch (Throwable t) {
            throw NativeLibrary.unchecked(t);
        }
    }

    /// Sets a variable for native libraries, unless the user has set it. [System#getenv] does not see it.
    public static void setenvIfUnset(String name, String value) {
        try (Arena arena = Arena.ofConfined()) {
            if ((int) SETENV.invokeExact(arena.allocateFrom(name), arena.allocateFrom(value), 0) != 0) {
                throw new IllegalStateException("setenv failed for " + name);
            }
        } catch (Throwable t) {
            throw NativeLibrary.unchecked(t);
        }
    }

    /// Does `work` with a variable set for native libraries, unless the user has set it.
    public static <T> T withVariable(String name, String value, Supplier<T> work) {
        if (System.getenv(name) != null) {
            return work.get();
        }
        setenvIfUnset(name, value);
        try {
            return work.get();
        } finally {
            unsetenv(name);
        }
    }

    private static void unsetenv(String name) {
        try (Arena arena = Arena.ofConfined()) {
            int _ = (int) UNSETENV.invokeExact(arena.allocateFrom(name));
        } catch (Throwable t) {
            throw NativeLibrary.unchecked(t);
        }
    }

    /// Binds a thread, or with 0 the calling one, to `cpus`. Returns whether the system agreed. Linux only.
    public static boolean setAffinity(int thread, BitSet cpus) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocateFrom(JAVA_LONG, cpus.toLongArray());
            return (int) bind("sched_setaffinity", JAVA_INT, JAVA_INT, JAVA_LONG, ADDRESS)
                            .invokeExact(thread, mask.byteSize(), mask)
                    == 0;
        } catch (Throwable t) {
            throw NativeLibrary.unchecked(t);
        }
    }

    /// This host's name, without asking a name server.
    public static String hostName() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = arena.allocate(257);
            return (int) GETHOSTNAME.invokeExact(name, 256L) == 0 ? name.getString(0) : "localhost";
        } catch (Throwable t) {
            throw NativeLibrary.unchecked(t);
        }
    }

    static MemorySegment dlopen(String name, int flags) {
        try (Arena arena = Arena.ofConfined()) {
            return (MemorySegment) DLOPEN.invokeExact(arena.allocateFrom(name), flags);
        } catch (Throwable t) {
            throw NativeLibrary.unchecked(t);
        }
    }

    static MemorySegment dlsym(MemorySegment library, String name) {
        try (Arena arena = Arena.ofConfined()) {
            return (MemorySegment) DLSYM.invokeExact(library, arena.allocateFrom(name));
        } catch (Throwable t) {
            throw NativeLibrary.unchecked(t);
        }
    }
}
