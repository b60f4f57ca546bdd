package dev.cannonade.bench.suites;

import dev.cannonade.comm.Context;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.BenchmarkParams;

/// The course of every suite. Iterations are single shots and are counted, never timed, so that all ranks make the
/// same collective calls. The answer is checked before the first and after the last.
@State(Scope.Thread)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 8)
@Measurement(iterations = 5)
@Fork(
        value = 1,
        jvmArgsAppend = {"--add-modules=jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED"})
@SuppressWarnings("NullAway.Init") // JMH calls open first
public abstract class Suite {
    private Context context;
    private Workload workload;

    /// Makes the data. Collective.
    abstract Workload prepare(Context context);

    @Setup(Level.Trial)
    public void open() {
        context = Session.current().map(Session::lend).orElseGet(Context::open);
        workload = prepare(context);
        workload.reset();
        workload.run();
        workload.check();
    }

    @Setup(Level.Iteration)
    public void lineUp() {
        workload.reset();
        context.barrier();
    }

    /// Ends when the slowest rank's device is idle.
    @Benchmark
    public void run() {
        workload.run();
        context.barrier();
    }

    @TearDown(Level.Trial)
    public void close(BenchmarkParams benchmark) {
        try (Context _ = context) {
            Work work = workload.check();
            Session.current().ifPresent(session -> session.passed(benchmark, work));
        }
    }
}
