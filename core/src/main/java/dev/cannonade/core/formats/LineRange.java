package dev.cannonade.core.formats;

import dev.cannonade.core.memory.Scope;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/// The bytes of the lines of a file that start in a range of it.
final class LineRange extends InputStream {
    private final FileChannel channel;
    private long position;
    private long end;

    private LineRange(FileChannel channel) {
        this.channel = channel;
    }

    static InputStream open(Path file, long from, long to) throws IOException {
        try (Scope scope = new Scope()) {
            LineRange range = scope.own(new LineRange(FileChannel.open(file)));
            range.position = range.lineStart(from);
            range.end = range.lineStart(to);
            return scope.release(range);
        }
    }

    /// Where the first line at or after `offset` starts.
    private long lineStart(long offset) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(1 << 12);
        long at = offset - 1;
        while (at >= 0 && channel.read(bytes.clear(), at) > 0) {
            for (int i = 0; i < bytes.position(); i++) {
                if (bytes.get(i) == '\n') {
                    return at + i + 1;
                }
            }
            at += bytes.position();
        }
        return Math.max(0, at);
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        if (position >= end) {
            return -1;
        }
        int count = channel.read(ByteBuffer.wrap(into, offset, (int) Math.min(length, end - position)), position);
        position += Math.max(0, count);
        return count;
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
