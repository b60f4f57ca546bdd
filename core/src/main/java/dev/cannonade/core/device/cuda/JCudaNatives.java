package dev.cannonade.core.device.cuda;

import dev.cannonade.core.natives.BundledLibraries;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;

/// Loads JCuda's JNI libraries, and speaks its types to the bindings of other modules.
///
/// Left alone, JCuda writes them to the shared temporary folder in place, so that a rank can load a file that
/// another is still writing, or that another user put there. It also cannot find them on the module path.
public final class JCudaNatives {
    private static final String VERSION = "12.6.0";
    private static final String TMPDIR = "java.io.tmpdir";

    private JCudaNatives() {}

    /// Unpacks `library`, then initialises the JCuda class that loads it.
    public static synchronized void load(String library, String className) throws IOException, ClassNotFoundException {
        String name = "lib%s-%s-linux-x86_64.so".formatted(library, VERSION);
        ClassLoader loader = Objects.requireNonNull(JCudaNatives.class.getClassLoader());
        byte[] bytes = BundledLibraries.read("lib/" + name)
                .orElseThrow(() -> new IOException(name + " is in no jar of the class path"));
        // The JVM loads a file into one class loader only, and under MPJ Express each rank has its own.
        Path file = loader.equals(ClassLoader.getSystemClassLoader())
                ? BundledLibraries.inCache(bytes, name)
                : BundledLibraries.inTemporaryFolder(bytes, name);
        // JCuda reads the property when its class is initialised, and takes the file that it finds there.
        synchronized (System.getProperties()) {
            String before = System.setProperty(TMPDIR, String.valueOf(file.getParent()));
            try {
                Class.forName(className, true, loader);
            } finally {
                System.setProperty(TMPDIR, before);
            }
        }
    }

    /// A device address.
    public static jcuda.Pointer pointer(long address) {
        return CudaContext.pointer(address);
    }

    /// The stream of a queue.
    public static jcuda.runtime.cudaStream_t stream(CudaQueue queue) {
        return new jcuda.runtime.cudaStream_t(queue.stream());
    }
}
