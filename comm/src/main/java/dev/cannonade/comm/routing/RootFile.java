package dev.cannonade.comm.routing;

import dev.cannonade.comm.collective.Operation;
import dev.cannonade.core.formats.AtomicFile;
import dev.cannonade.core.formats.FileErrors;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.Optional;

/// A file that rank 0 writes for all. It takes its target's place on [#commit], and a failure is every rank's. All
/// methods are collective.
public final class RootFile {
    private final Operation operation;
    private final Path file;
    private final Optional<AtomicFile> draft;
    private final Optional<OutputStream> out;

    /// Work on rank 0's stream.
    @FunctionalInterface
    public interface Writing {
        /// Writes, and leaves the stream open.
        void to(OutputStream stream) throws IOException;
    }

    /// Starts a draft, which is removed when the operation ends unless it was committed.
    public RootFile(Operation operation, Path file) {
        this.operation = operation;
        this.file = file;
        draft = operation.obtain(() -> {
            try {
                return operation.all().rank() == 0
                        ? Optional.of(operation.scope().own(new AtomicFile(file)))
                        : Optional.empty();
            } catch (IOException e) {
                throw FileErrors.writing(file, e);
            }
        });
        out = draft.map(opened -> new BufferedOutputStream(opened.stream(), 1 << 16));
    }

    /// Has rank 0 write.
    public void onRoot(Writing work) {
        operation.attempt(() -> write(work));
    }

    private void write(Writing work) {
        try {
            if (out.isPresent()) {
                work.to(out.get());
            }
        } catch (IOException e) {
            throw FileErrors.writing(file, e);
        }
    }

    /// Appends the pieces of rank 0, then those of rank 1, and so on.
    public void appendInRankOrder(Iterator<byte[]> pieces) {
        for (int turn = 0; turn < operation.all().size(); turn++) {
            boolean mine = turn == operation.all().rank();
            Router.route(
                    operation,
                    outbox -> {
                        while (mine && pieces.hasNext() && !outbox.isFull()) {
                            byte[] piece = pieces.next();
                            outbox.to(0, piece.length).put(piece);
                        }
                        return mine && pieces.hasNext();
                    },
                    (_, arrived) -> {
                        byte[] bytes = new byte[arrived.remaining()];
                        arrived.get(bytes);
                        write(stream -> stream.write(bytes));
                    });
        }
    }

    /// Puts the file in place.
    public void commit() {
        onRoot(stream -> {
            stream.flush();
            draft.orElseThrow().commit();
        });
    }
}
