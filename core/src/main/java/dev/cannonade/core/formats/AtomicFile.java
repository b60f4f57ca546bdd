package dev.cannonade.core.formats;

import dev.cannonade.core.settings.Warnings;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/// A file that takes the place of its target only when it is complete. Until [#commit], the target stays as it
/// was.
public final class AtomicFile implements AutoCloseable {
    /// Removes the draft if the JVM exits meanwhile.
    private final Thread onExit = new Thread(this::delete);

    private final Path target;
    private final @Nullable Path draft;
    private final FileChannel channel;

    /// Starts a draft beside `file`. A device or pipe cannot be replaced, and is written directly.
    public AtomicFile(Path file) throws IOException {
        if (Files.isDirectory(file)) {
            throw new FileSystemException(file.toString(), null, "it is a folder");
        }
        if (Files.exists(file) && !Files.isWritable(file)) {
            throw new AccessDeniedException(file.toString());
        }
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            target = file;
            draft = null;
            channel = FileChannel.open(file, StandardOpenOption.WRITE);
        } else {
            target = Files.exists(file) ? file.toRealPath() : file;
            draft = target.resolveSibling(".cannonade-" + UUID.randomUUID() + ".part");
            channel = FileChannel.open(draft, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
            whileRunning(() -> Runtime.getRuntime().addShutdownHook(onExit));
        }
    }

    /// Replaces `file` with `bytes`.
    public static void write(Path file, byte[] bytes) throws IOException {
        try (AtomicFile out = new AtomicFile(file)) {
            out.stream().write(bytes);
            out.commit();
        }
    }

    /// Where the draft is, for other processes to write their parts of it.
    public Path path() {
        return draft == null ? target : draft;
    }

    /// An unbuffered stream into the draft. Do not close it.
    public OutputStream stream() {
        return Channels.newOutputStream(channel);
    }

    /// Brings the draft to the disk, and renames it to the target.
    public void commit() throws IOException {
        if (draft != null) {
            channel.force(false);
            channel.close();
            if (Files.exists(target) && Files.getFileAttributeView(target, PosixFileAttributeView.class) != null) {
                Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(target));
            }
            Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
        }
    }

    /// Removes the draft, unless it was committed.
    @Override
    public void close() throws IOException {
        try {
            channel.close();
        } finally {
            delete();
            whileRunning(() -> Runtime.getRuntime().removeShutdownHook(onExit));
        }
    }

    private static void whileRunning(Runnable changeHooks) {
        try {
            changeHooks.run();
        } catch (IllegalStateException exiting) {
            // A program may save its work from a shutdown hook of its own, and that draft must live.
        }
    }

    private void delete() {
        try {
            if (draft != null) {
                Files.deleteIfExists(draft);
            }
        } catch (IOException e) {
            Warnings.once(
                    "draft-left", "the unfinished file " + draft + " could not be removed: " + FileErrors.cause(e));
        }
    }
}
