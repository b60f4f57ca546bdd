package dev.cannonade.comm.backend.mpj;

import dev.cannonade.comm.backend.Wire;
import dev.cannonade.core.CommunicationException;
import dev.cannonade.core.natives.Futures;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The calls into one rank's `mpi.MPI`.
///
/// In multicore mode MPJ Express knows a rank by the group of the calling thread, so a call from any other thread
/// is handed to one in the group.
public final class MpjLibrary {
    private static final Pattern MULTICORE_GROUP = Pattern.compile("MPI(\\d+)");
    private static final Pattern MULTICORE_COMMAND =
            Pattern.compile("runtime\\.starter\\.MulticoreStarter .*? (\\d+) smpdev ");

    private final Class<?> mpi;
    private final ThreadGroup rankGroup = Thread.currentThread().getThreadGroup();
    private final ExecutorService inGroup = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().group(rankGroup).daemon().name("cannonade-mpj").factory());
    private final Map<String, Method> methods = new ConcurrentHashMap<>();

    private MpjLibrary(Class<?> mpi) {
        this.mpi = mpi;
    }

    /// Whether `mpjrun` started this JVM, or the program has started MPJ Express itself.
    public static boolean isLauncher() {
        return multicoreRanks().isPresent()
                || System.getProperty("sun.java.command", "").startsWith("runtime.daemon.Wrapper ")
                || findClass().map(mpi -> read(mpi, "COMM_WORLD") != null).orElse(false);
    }

    private static Optional<String> multicoreRanks() {
        return MULTICORE_COMMAND
                .matcher(System.getProperty("sun.java.command", ""))
                .results()
                .map(match -> match.group(1))
                .findFirst();
    }

    /// Open MPI's Java bindings have a class `mpi.MPI` too, but no `mpjdev`.
    private static Optional<Class<?>> findClass() {
        ClassLoader loader = Objects.requireNonNullElse(
                Thread.currentThread().getContextClassLoader(), ClassLoader.getSystemClassLoader());
        try {
            Class.forName("mpjdev.MPJDev", false, loader);
            return Optional.of(Class.forName("mpi.MPI", false, loader));
        } catch (ClassNotFoundException absent) {
            return Optional.empty();
        }
    }

    /// Binds MPJ Express for the calling rank, and starts it if the program has not. That waits for all ranks.
    public static MpjLibrary start() {
        MpjLibrary library = new MpjLibrary(findClass()
                .orElseThrow(
                        () -> new IllegalStateException("MPJ Express is not on the class path; launch with mpjrun")));
        if (read(library.mpi, "COMM_WORLD") == null) {
            Matcher group = MULTICORE_GROUP.matcher(library.rankGroup.getName());
            if (multicoreRanks().isEmpty() || !group.matches()) {
                throw new IllegalStateException(
                        "MPJ Express has not been started; call mpi.MPI.Init(args) first, and open the context on the same thread");
            }
            library.call(library.mpi, "Init", (Object)
                    new String[] {group.group(1), multicoreRanks().orElseThrow(), "smpdev"});
        }
        return library;
    }

    /// The thread that runs the rank's `main`, where ranks are threads.
    public Optional<Thread> rankThread() {
        Thread[] threads = new Thread[rankGroup.activeCount() + 16];
        return Stream.of(threads)
                .limit(rankGroup.enumerate(threads, false))
                .filter(thread -> rankGroup.getName().equals("MPI" + thread.getName()))
                .findFirst();
    }

    /// A wire over a duplicate of `COMM_WORLD`. Waits for all ranks.
    public Wire world() {
        return adopt(constant("COMM_WORLD"));
    }

    /// A wire over a duplicate of an `mpi.Intracomm`. Waits for all of its ranks.
    public Wire adopt(Object communicator) {
        return new MpjWire(this, result(communicator, "clone"));
    }

    /// Whether `object` is a communicator of MPJ Express.
    public static boolean isCommunicator(Object object) {
        return findClass().isPresent()
                && Stream.<Class<?>>iterate(object.getClass(), Objects::nonNull, Class::getSuperclass)
                        .anyMatch(type -> type.getName().equals("mpi.Intracomm"));
    }

    Object constant(String name) {
        return Objects.requireNonNull(read(mpi, name));
    }

    private static @Nullable Object read(Class<?> type, String field) {
        try {
            return type.getField(field).get(null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this MPJ Express has no " + field, e);
        }
    }

    Object result(Object target, String name, Object... arguments) {
        return Objects.requireNonNull(call(target, name, arguments), name);
    }

    /// Calls a method of `target`, or a static one if that is a class.
    @Nullable
    Object call(Object target, String name, Object... arguments) {
        if (!rankGroup.equals(Thread.currentThread().getThreadGroup())) {
            return Futures.join(CompletableFuture.supplyAsync(
                            () -> Optional.ofNullable(call(target, name, arguments)), inGroup))
                    .orElse(null);
        }
        Class<?> type = target instanceof Class<?> owner ? owner : target.getClass();
        Method method = methods.computeIfAbsent(name, _ -> find(type, name, arguments.length));
        try {
            synchronized (this) {
                return method.invoke(target, arguments);
            }
        } catch (InvocationTargetException e) {
            throw new CommunicationException("MPJ Express failed in %s: %s".formatted(name, e.getCause()));
        } catch (IllegalAccessException e) {
            throw new LinkageError("this MPJ Express hides " + name, e);
        }
    }

    private static Method find(Class<?> type, String name, int parameters) {
        return Stream.of(type.getMethods())
                .filter(method -> method.getName().equals(name) && method.getParameterCount() == parameters)
                .findFirst()
                .orElseThrow(() -> new LinkageError("this MPJ Express has no " + name));
    }
}
