package dev.cannonade.bench.suites;

import dev.cannonade.comm.Context;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.infra.BenchmarkParams;

/// What a rank lends to the suites that JMH runs for it, and what it learns from them. JMH's threads inherit it.
public final class Session {
    private static final InheritableThreadLocal<@Nullable Session> CURRENT = new InheritableThreadLocal<>();

    private final Context context;
    private final Map<String, Work> checked = new ConcurrentHashMap<>();

    /// Makes this the session of the calling thread, and of those that it starts.
    public Session(Context context) {
        this.context = context;
        CURRENT.set(this);
    }

    /// There is none under JMH's own `Main`.
    static Optional<Session> current() {
        return Optional.ofNullable(CURRENT.get());
    }

    /// A context that the caller closes, which frees all that a suite has made. Collective.
    Context lend() {
        return context.split(0);
    }

    void passed(BenchmarkParams benchmark, Work work) {
        checked.put(benchmark.id(), work);
    }

    /// The work of a benchmark whose answer was right.
    public Work work(BenchmarkParams benchmark) {
        return Objects.requireNonNull(checked.get(benchmark.id()), "the answer was never checked");
    }
}
