package dev.cannonade.comm.launch;

import dev.cannonade.comm.backend.Wire;
import dev.cannonade.comm.backend.threads.ThreadWire;
import dev.cannonade.comm.collective.Endpoint;
import dev.cannonade.core.CommunicationException;
import dev.cannonade.core.natives.NativeLibrary;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/// Runs the ranks of a job as threads of this JVM.
public final class ThreadJob {
    /// More ranks than this are surely a slip, and their tables grow as the square.
    private static final int MAX_RANKS = 1024;

    private ThreadJob() {}

    /// Runs `program` on each rank and waits for all. Throws the first failure that is not the echo of another.
    public static void run(int ranks, Consumer<Endpoint> program) {
        if (ranks < 1 || ranks > MAX_RANKS) {
            throw new IllegalArgumentException(
                    "a job of threads has 1 to %d ranks, not %d".formatted(MAX_RANKS, ranks));
        }
        List<Throwable> failures = new CopyOnWriteArrayList<>();
        List<CompletableFuture<Void>> running = new ArrayList<>();
        for (Wire wire : ThreadWire.connect(ranks)) {
            Thread.Builder thread = Thread.ofPlatform().name("cannonade-rank-" + wire.rank());
            running.add(
                    CompletableFuture.runAsync(() -> runRank(new Endpoint(wire), program, failures), thread::start));
        }
        running.forEach(CompletableFuture::join);
        if (!failures.isEmpty()) {
            throw NativeLibrary.unchecked(failures.stream()
                    .filter(failure -> !(failure instanceof CommunicationException))
                    .findFirst()
                    .orElse(failures.getFirst()));
        }
    }

    private static void runRank(Endpoint endpoint, Consumer<Endpoint> program, List<Throwable> failures) {
        String cause = "rank " + endpoint.wire().rank() + " has ended, while this rank still needs it";
        try {
            program.accept(endpoint);
        } catch (Throwable t) {
            failures.add(t);
            cause = "rank " + endpoint.wire().rank() + " failed: " + t;
        } finally {
            endpoint.exit(cause);
        }
    }
}
