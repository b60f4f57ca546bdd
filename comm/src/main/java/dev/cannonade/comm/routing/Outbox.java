package dev.cannonade.comm.routing;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/// The records that one rank sends in a round of routing, by destination.
public final class Outbox {
    /// Bounds the heap that routing takes, whatever the size of the data.
    private static final long ROUND_BYTES = 16L << 20;

    private final ByteBuffer[] buffers;
    private long bytes;

    Outbox(int ranks) {
        buffers = new ByteBuffer[ranks];
        Arrays.fill(buffers, ByteBuffer.allocate(0));
    }

    /// The buffer for `rank`, with room for a record of `recordBytes`. Append the record to it.
    public ByteBuffer to(int rank, int recordBytes) {
        ByteBuffer buffer = buffers[rank];
        if (buffer.remaining() < recordBytes) {
            int capacity = Math.max(2 * buffer.capacity(), Math.addExact(buffer.position(), recordBytes));
            buffer =
                    ByteBuffer.allocate(capacity).order(ByteOrder.nativeOrder()).put(buffer.flip());
            buffers[rank] = buffer;
        }
        bytes += recordBytes;
        return buffer;
    }

    /// Whether this round holds enough.
    public boolean isFull() {
        return bytes >= ROUND_BYTES;
    }

    List<byte[]> drain() {
        List<byte[]> messages = Stream.of(buffers)
                .map(buffer -> {
                    byte[] message = new byte[buffer.flip().remaining()];
                    buffer.get(message).clear();
                    return message;
                })
                .toList();
        bytes = 0;
        return messages;
    }
}
