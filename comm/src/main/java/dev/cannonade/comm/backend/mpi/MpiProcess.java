package dev.cannonade.comm.backend.mpi;

import dev.cannonade.comm.backend.Wire;
import dev.cannonade.core.CommunicationException;
import dev.cannonade.core.natives.NativeLibrary;
import dev.cannonade.core.settings.Warnings;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// MPI's life in this process. It ends only if it was started here.
public final class MpiProcess {
    /// Makes all threads take turns in MPI. No call made under it waits for another rank once messages flow.
    static final ReentrantLock LOCK = new ReentrantLock();

    private static final int THREAD_SERIALIZED = 2;
    private static final long STACK_BYTES = 16L << 20;

    private final MpiLibrary library;

    /// MPI must end on the thread that started it, and the caller's may be gone by then. Null if we only joined.
    private final @Nullable ExecutorService mainThread;

    private volatile boolean ended;

    /// Starts MPI, or joins it if the program has started it. Waits for all ranks.
    public MpiProcess(MpiLibrary library) {
        this.library = library;
        if (library.query("MPI_Finalized") != 0) {
            throw new IllegalStateException(
                    "the program has ended MPI, which cannot start again; open the context before MPI_Finalize");
        }
        int level;
        if (library.query("MPI_Initialized") != 0) {
            mainThread = null;
            level = library.query("MPI_Query_thread");
        } else {
            mainThread = Executors.newSingleThreadExecutor(Thread.ofPlatform()
                    .daemon()
                    .name("cannonade-mpi")
                    .stackSize(STACK_BYTES)
                    .factory());
            level = on(
                    mainThread,
                    () -> library.query("MPI_Init_thread", MemorySegment.NULL, MemorySegment.NULL, THREAD_SERIALIZED));
        }
        if (level < THREAD_SERIALIZED) {
            Warnings.once(
                    "mpi-thread-level",
                    "MPI runs below MPI_THREAD_SERIALIZED, but a second thread drives Cannonade's transfers; start it with MPI_Init_thread at that level");
        }
    }

    private static <T> T on(ExecutorService thread, Supplier<T> call) {
        try {
            return CompletableFuture.supplyAsync(call, thread).join();
        } catch (CompletionException e) {
            throw NativeLibrary.unchecked(Objects.requireNonNullElse(e.getCause(), e));
        }
    }

    /// Whether MPI was started here, so that it is ours to end.
    public boolean startedHere() {
        return mainThread != null;
    }

    /// A wire over a duplicate of `MPI_COMM_WORLD`. Waits for all ranks.
    public Wire world() {
        return new MpiWire(this, library, library.abi().world());
    }

    /// Takes [#LOCK], unless MPI has ended.
    void lock() {
        LOCK.lock();
        if (ended) {
            LOCK.unlock();
            throw new CommunicationException("MPI has ended, because the JVM is exiting");
        }
    }

    /// Whether MPI may still be called. A program that started it may have ended it behind our back.
    boolean isRunning() {
        return !ended && (startedHere() || library.query("MPI_Finalized") == 0);
    }

    /// Ends MPI if it was started here. Waits for all ranks.
    public void end() {
        LOCK.lock();
        try {
            ended = true;
        } finally {
            LOCK.unlock();
        }
        if (mainThread != null) {
            library.check(on(mainThread, () -> library.symbols().status("MPI_Finalize")), "MPI_Finalize");
        }
    }
}
