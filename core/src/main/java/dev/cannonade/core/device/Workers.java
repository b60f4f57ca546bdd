package dev.cannonade.core.device;

import dev.cannonade.core.natives.NativeLibrary;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/// A team of threads that share out the items of a loop. The calling thread is worker 0.
///
/// Which worker gets an item varies from run to run, so a result must not depend on it.
public final class Workers implements AutoCloseable {
    /// Loops follow each other closely inside an operation, and waking a parked thread costs about this much.
    private static final long SPIN_NANOS = 50_000;

    private final int count;
    private final List<Thread> helpers = new CopyOnWriteArrayList<>();
    private volatile @Nullable Loop current;
    private volatile boolean closed;

    /// The body of a loop.
    @FunctionalInterface
    public interface Body {
        /// Handles the items `from` to `to - 1` on the thread numbered `worker`.
        void run(int worker, int from, int to);
    }

    /// Makes a team of `count`. Its threads start with the first loop.
    public Workers(int count) {
        this.count = count;
    }

    /// The number of threads, the caller included.
    public int count() {
        return count;
    }

    /// The threads that a loop would get now. Inside another loop, that is the calling thread alone.
    public int available() {
        return Thread.holdsLock(this) || helpers.contains(Thread.currentThread()) ? 1 : count;
    }

    /// Runs `body` on the items 0 to `items - 1`, and returns when all are done.
    public void forEach(int items, Body body) {
        if (items <= 1) {
            body.run(0, 0, items);
        } else {
            forEachAfter(() -> {}, items, body);
        }
    }

    /// Like [#forEach], but the calling thread runs `own` before it joins the others.
    public void forEachAfter(Runnable own, int items, Body body) {
        if (available() == 1 || items == 0) {
            own.run();
            body.run(0, 0, items);
        } else {
            share(own, items, body);
        }
    }

    private synchronized void share(Runnable own, int items, Body body) {
        while (helpers.size() < count - 1) {
            int worker = helpers.size() + 1;
            helpers.add(Thread.ofPlatform()
                    .daemon()
                    .name("cannonade-worker-" + worker)
                    .unstarted(() -> serve(worker)));
            helpers.getLast().start();
        }
        Loop loop = new Loop(items, Math.max(1, items / (count * 64)), body);
        current = loop;
        helpers.forEach(LockSupport::unpark);
        try {
            own.run();
        } catch (RuntimeException | Error e) {
            loop.failure.set(e);
        }
        loop.work(0);
        idleUntil(() -> loop.remaining.get() == 0);
        current = null;
        Throwable failure = loop.failure.get();
        if (failure != null) {
            throw NativeLibrary.unchecked(failure);
        }
    }

    private void serve(int worker) {
        while (!closed) {
            idleUntil(() -> {
                Loop loop = current;
                return closed || (loop != null && loop.hasItems());
            });
            Loop loop = current;
            if (loop != null) {
                loop.work(worker);
            }
        }
    }

    /// Waits through interrupts: leaving early would free memory that other workers still use.
    private static void idleUntil(BooleanSupplier done) {
        boolean interrupted = false;
        long start = System.nanoTime();
        while (!done.getAsBoolean()) {
            if (System.nanoTime() - start < SPIN_NANOS) {
                Thread.onSpinWait();
            } else {
                LockSupport.park();
                interrupted |= Thread.interrupted();
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        helpers.forEach(LockSupport::unpark);
    }

    private static final class Loop {
        private final Thread caller = Thread.currentThread();
        private final AtomicLong next = new AtomicLong();
        private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
        private final AtomicInteger remaining;
        private final int items;
        private final int grain;
        private final Body body;

        Loop(int items, int grain, Body body) {
            this.remaining = new AtomicInteger(items);
            this.items = items;
            this.grain = grain;
            this.body = body;
        }

        boolean hasItems() {
            return next.get() < items;
        }

        void work(int worker) {
            for (long from = next.getAndAdd(grain); from < items; from = next.getAndAdd(grain)) {
                int to = (int) Math.min(items, from + grain);
                try {
                    if (failure.get() == null) {
                        body.run(worker, (int) from, to);
                    }
                } catch (Throwable t) {
                    failure.compareAndSet(null, t);
                }
                if (remaining.addAndGet((int) from - to) == 0 && worker != 0) {
                    LockSupport.unpark(caller);
                }
            }
        }
    }
}
