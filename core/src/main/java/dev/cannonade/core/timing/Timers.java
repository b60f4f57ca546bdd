package dev.cannonade.core.timing;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Adds up the cost of named steps. A step that starts inside another is counted under it.
///
/// It is used under its context's lock, and is not thread-safe itself.
public final class Timers {
    /// Separates the names in the path of a step.
    public static final String SEPARATOR = "/";

    private final Map<String, Total> totals = new LinkedHashMap<>();
    private final Runnable settle;
    private final Timeline timeline;
    private @Nullable Step innermost;

    /// The cost of all calls of a step, steps inside it included. `bytes` are those sent to other ranks.
    public record Total(long calls, long nanos, long flops, long bytes) {
        /// No calls.
        public static final Total ZERO = new Total(0, 0, 0, 0);

        Total plus(Total other) {
            return new Total(calls + other.calls, nanos + other.nanos, flops + other.flops, bytes + other.bytes);
        }
    }

    /// Makes timers that run `settle` at the end of each step, to wait for the work that the step queued. Steps
    /// go into `timeline` too.
    public Timers(Runnable settle, Timeline timeline) {
        this.timeline = timeline;
        this.settle = settle;
    }

    /// Starts a step, which lasts until it is closed.
    public Step start(String name) {
        Step step = new Step(innermost, name);
        totals.putIfAbsent(step.path, Total.ZERO);
        innermost = step;
        return step;
    }

    /// Counts floating-point operations for the steps that are running.
    public void countFlops(long flops) {
        for (Step step = innermost; step != null; step = step.outer) {
            step.flops += flops;
        }
    }

    /// Counts bytes sent for the steps that are running.
    public void countBytes(long bytes) {
        for (Step step = innermost; step != null; step = step.outer) {
            step.bytes += bytes;
        }
    }

    /// The totals by path, in the order of first use.
    public Map<String, Total> totals() {
        return new LinkedHashMap<>(totals);
    }

    /// A step that is running.
    public final class Step implements AutoCloseable {
        private final @Nullable Step outer;
        private final String name;
        private final String path;
        private final long start = System.nanoTime();
        private long flops;
        private long bytes;

        private Step(@Nullable Step outer, String name) {
            this.outer = outer;
            this.name = name;
            path = outer == null ? name : outer.path + SEPARATOR + name;
        }

        @Override
        public void close() {
            innermost = outer;
            settle.run();
            timeline.add(Timeline.Track.COMPUTE, name, start, bytes);
            totals.merge(path, new Total(1, System.nanoTime() - start, flops, bytes), Total::plus);
        }
    }
}
