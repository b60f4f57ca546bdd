package dev.cannonade.comm.backend.mpj;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.cannonade.comm.Backend;
import dev.cannonade.comm.backend.Wire;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// A wire over a private communicator of MPJ Express, which moves Java arrays only.
final class MpjWire implements Wire {
    private static final int NOTICE_TAG = 0;

    /// MPJ Express copies every posted message into a pool that overflows at 2 GiB, so only this many are posted
    /// at a time on one route.
    private static final int WINDOW = 2;

    private final MpjLibrary mpj;
    private final Object communicator;
    private final Object byteType;
    private final int rank;
    private final int size;
    private final Map<Route, ArrayDeque<Queued>> queues = new HashMap<>();
    private final ArrayDeque<Request> noticesInFlight = new ArrayDeque<>();

    /// A receive for the next notice is always posted: probing is not thread-safe in MPJ Express.
    private final byte[] notice = new byte[NOTICE_BYTES];

    private Request nextNotice;

    MpjWire(MpjLibrary mpj, Object communicator) {
        this.mpj = mpj;
        this.communicator = communicator;
        byteType = mpj.constant("BYTE");
        rank = (int) mpj.result(communicator, "Rank");
        size = (int) mpj.result(communicator, "Size");
        nextNotice = receiveNotice();
    }

    private Request receiveNotice() {
        return postReceive(MemorySegment.ofArray(notice), (int) mpj.constant("ANY_SOURCE"), NOTICE_TAG);
    }

    @Override
    public Backend backend() {
        return Backend.MPJ;
    }

    @Override
    public String description() {
        return "MPJ Express";
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return size;
    }

    /// Its own collectives use tags from about 35000 on.
    @Override
    public int maxTag() {
        return 32767;
    }

    /// Its buffers come in powers of two with a header inside, and fail at 512 MiB.
    @Override
    public long maxMessageBytes() {
        return (8L << 20) - 1024;
    }

    @Override
    public Request send(MemorySegment data, int to, int tag) {
        return queue(new Route(true, to, tag), () -> postSend(data, to, tag));
    }

    @Override
    public Request receive(MemorySegment into, int from, int tag) {
        return queue(new Route(false, from, tag), () -> postReceive(into, from, tag));
    }

    private synchronized Request queue(Route route, Supplier<Request> poster) {
        Queued message = new Queued(poster);
        queues.computeIfAbsent(route, _ -> new ArrayDeque<>()).add(message);
        advance();
        return message;
    }

    /// Moves every route on, since the other rank may be waiting on another route than this one.
    private void advance() {
        for (ArrayDeque<Queued> waiting : queues.values()) {
            waiting.stream().limit(WINDOW).forEach(Queued::step);
            while (!waiting.isEmpty() && waiting.getFirst().done) {
                waiting.removeFirst();
            }
        }
        queues.values().removeIf(ArrayDeque::isEmpty);
    }

    private Request postSend(MemorySegment data, int to, int tag) {
        byte[] bytes = arrayFor(data);
        MemorySegment.ofArray(bytes).copyFrom(data);
        return new MpjRequest(mpj.result(communicator, "Isend", bytes, 0, bytes.length, byteType, to, tag), () -> {});
    }

    private Request postReceive(MemorySegment into, int from, int tag) {
        byte[] bytes = arrayFor(into);
        Object request = mpj.result(communicator, "Irecv", bytes, 0, bytes.length, byteType, from, tag);
        return new MpjRequest(request, () -> MemorySegment.copy(bytes, 0, into, JAVA_BYTE, 0, (int) into.byteSize()));
    }

    private static byte[] arrayFor(MemorySegment memory) {
        return new byte[Math.max(1, Math.toIntExact(memory.byteSize()))];
    }

    @Override
    public synchronized void sendNotice(byte[] bytes, int to) {
        noticesInFlight.add(postSend(MemorySegment.ofArray(bytes), to, NOTICE_TAG));
    }

    @Override
    public synchronized byte @Nullable [] pollNotice() {
        noticesInFlight.removeIf(Request::test);
        if (!nextNotice.test()) {
            return null;
        }
        byte[] arrived = notice.clone();
        nextNotice = receiveNotice();
        return arrived;
    }

    /// Its `Abort` does nothing. The other ranks hear of the failure by notice.
    @Override
    public void abort(String cause) {}

    private record Route(boolean sends, int peer, int tag) {}

    /// A message that is posted when its turn comes.
    private final class Queued implements Request {
        private final Supplier<Request> poster;
        private @Nullable Request posted;
        private boolean done;

        Queued(Supplier<Request> poster) {
            this.poster = poster;
        }

        void step() {
            if (!done) {
                Request request = posted == null ? poster.get() : posted;
                done = request.test();
                posted = done ? null : request;
            }
        }

        @Override
        public boolean test() {
            synchronized (MpjWire.this) {
                advance();
                return done;
            }
        }
    }

    private final class MpjRequest implements Request {
        private final Object request;
        private final Runnable onDone;
        private boolean done;

        MpjRequest(Object request, Runnable onDone) {
            this.request = request;
            this.onDone = onDone;
        }

        @Override
        public boolean test() {
            if (!done && mpj.call(request, "Test") != null) {
                done = true;
                onDone.run();
            }
            return done;
        }
    }
}
