package dev.cannonade.comm.channel;

import dev.cannonade.comm.Transport;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.device.Event;
import dev.cannonade.core.natives.NativeLibrary;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;

/// A context's path for device data. Exchanges run in order, on a thread of their own: MPI moves nothing unless it
/// is polled, and the caller has kernels to run.
public final class Channel implements AutoCloseable {
    private final Device device;
    private final Carrier carrier;
    private final LongConsumer bytesSent;
    private final ExecutorService thread = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().daemon().name("cannonade-channel").factory());
    private final AtomicInteger unfinished = new AtomicInteger();

    /// An exchange under way.
    public interface Transfer {
        /// Returns when the received data can be used, and the sent data changed.
        void await();
    }

    /// Takes over `carrier`. `bytesSent` hears of every message.
    public Channel(Device device, Carrier carrier, LongConsumer bytesSent) {
        this.device = device;
        this.carrier = carrier;
        this.bytesSent = bytesSent;
    }

    /// The transport in use.
    public Transport transport() {
        return carrier.transport();
    }

    /// Starts an exchange, after the work now in the compute queue. See [Carrier#exchange] for how messages match.
    ///
    /// The caller must await it before it closes the memory.
    public Transfer start(List<Message> sends, List<Message> receives) {
        List<Message> out =
                sends.stream().filter(message -> message.bytes() > 0).toList();
        List<Message> in =
                receives.stream().filter(message -> message.bytes() > 0).toList();
        if (out.isEmpty() && in.isEmpty()) {
            return () -> {};
        }
        out.forEach(message -> bytesSent.accept(message.bytes()));
        Event ready = device.compute().record();
        unfinished.incrementAndGet();
        CompletableFuture<Void> done = CompletableFuture.runAsync(
                () -> {
                    try (ready) {
                        ready.await();
                    }
                    carrier.exchange(out, in);
                    unfinished.decrementAndGet();
                },
                thread);
        return () -> {
            try {
                done.join();
            } catch (CompletionException e) {
                throw NativeLibrary.unchecked(Objects.requireNonNullElse(e.getCause(), e));
            }
        };
    }

    /// Keeps memory from being freed if an exchange failed or is still running: another rank may yet touch it.
    public void protectUnfinished() {
        if (unfinished.get() > 0) {
            device.memory().abandon();
            device.pinnedMemory().abandon();
        }
    }

    /// Call it after leaving the group, which ends any exchange that is waiting.
    @Override
    public void close() {
        thread.close();
        carrier.close();
    }
}
