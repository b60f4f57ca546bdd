package dev.cannonade.core.device.cuda;

import dev.cannonade.core.formats.AtomicFile;
import dev.cannonade.core.settings.Settings;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;

/// Unpacks and loads JCuda's JNI libraries.
///
/// Left alone, JCuda writes them to the shared temporary folder in place, so that a rank can load a file that
/// another is still writing, or that another user put there. It also cannot find them on the module path.
final class JCudaNatives {
    private static final String VERSION = "12.6.0";
    private static final String TMPDIR = "java.io.tmpdir";

    private JCudaNatives() {}

    /// Unpacks `library`, then initialises the JCuda class that loads it.
    static synchronized void load(String library, String className) throws IOException, ClassNotFoundException {
        String file = "lib%s-%s-linux-x86_64.so".formatted(library, VERSION);
        ClassLoader loader = Objects.requireNonNull(JCudaNatives.class.getClassLoader());
        byte[] bytes;
        try (InputStream in = loader.getResourceAsStream("lib/" + file)) {
            if (in == null) {
                throw new IOException(file + " is in no jar of the class path");
            }
            bytes = in.readAllBytes();
        }
        // The JVM loads a file into one class loader only, and under MPJ Express each rank has its own.
        Optional<Path> shared =
                loader.equals(ClassLoader.getSystemClassLoader()) ? inCache(bytes, file) : Optional.empty();
        Path folder = shared.isPresent() ? shared.get() : inTemporaryFolder(bytes, file);
        // JCuda reads the property when its class is initialised, and takes the file that it finds there.
        synchronized (System.getProperties()) {
            String before = System.setProperty(TMPDIR, folder.toString());
            try {
                Class.forName(className, true, loader);
            } finally {
                System.setProperty(TMPDIR, before);
            }
        }
    }

    private static Optional<Path> inCache(byte[] bytes, String file) {
        try {
            Path folder = Files.createDirectories(Settings.cacheDirectory().resolve("natives"));
            unpack(bytes, folder.resolve(file));
            return Optional.of(folder);
        } catch (IOException unwritable) {
            return Optional.empty();
        }
    }

    private static Path inTemporaryFolder(byte[] bytes, String file) throws IOException {
        Path folder = Files.createTempDirectory("cannonade");
        folder.toFile().deleteOnExit();
        Files.write(folder.resolve(file), bytes).toFile().deleteOnExit();
        return folder;
    }

    private static void unpack(byte[] bytes, Path target) throws IOException {
        if (!Files.isRegularFile(target) || !Arrays.equals(Files.readAllBytes(target), bytes)) {
            AtomicFile.write(target, bytes);
        }
    }
}
