package dev.cannonade.dense.kernel.cpu;

import dev.cannonade.core.DeviceException;
import dev.cannonade.core.formats.FileErrors;
import dev.cannonade.core.natives.BundledLibraries;
import dev.cannonade.core.natives.LibC;
import dev.cannonade.core.natives.NativeLibrary;
import dev.cannonade.core.settings.Settings;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/// Finds the process's BLAS and LAPACK: the one that the setting `blas` names, else the OpenBLAS of the class path,
/// else the system's.
final class BlasLoader {
    private static final String RESOURCES = "org/bytedeco/openblas/linux-x86_64/";
    private static final Map<String, List<String>> KNOWN = Map.of(
            "mkl", List.of("libmkl_rt.so", "libmkl_rt.so.3", "libmkl_rt.so.2"),
            "blis", List.of("libblis-mt.so", "libblis.so", "libblis.so.4", "libblis.so.5"),
            "openblas", List.of("libopenblas.so.0", "libopenblas.so"));
    private static final Map<String, FortranBlas> BY_SETTING = new HashMap<>();

    private BlasLoader() {}

    static synchronized FortranBlas load() {
        return BY_SETTING.computeIfAbsent(Settings.get("blas").orElse(""), BlasLoader::open);
    }

    private static FortranBlas open(String setting) {
        BlasLibrary blas = setting.isEmpty() ? standard() : named(setting);
        return new FortranBlas(blas, blas.hasLapack() ? blas : standard());
    }

    private static BlasLibrary named(String setting) {
        List<String> candidates = KNOWN.getOrDefault(setting.toLowerCase(Locale.ROOT), List.of(setting));
        NativeLibrary library = find(candidates).filter(found -> found.has("dgemm_")).orElseThrow(() -> new IllegalArgumentException(
                "%s is '%s', but no BLAS could be loaded as %s; load its module, or give the path of a library with 32-bit integers"
                        .formatted(Settings.variable("blas"), setting, String.join(" or ", candidates))));
        return new BlasLibrary(library, Settings.variable("blas") + " names it");
    }

    private static BlasLibrary standard() {
        return bundled().map(library -> new BlasLibrary(library, "it comes with Cannonade"))
                .or(() -> find(Objects.requireNonNull(KNOWN.get("openblas"))).map(library -> new BlasLibrary(library, "the class path has no OpenBLAS for this machine")))
                .orElseThrow(() -> new DeviceException(
                        "dense matrices on the CPU need a BLAS; put org.bytedeco:openblas on the class path, install OpenBLAS, or set " + Settings.variable("blas")));
    }

    /// Each library needs those before it.
    private static Optional<NativeLibrary> bundled() {
        Optional<NativeLibrary> last = Optional.empty();
        try {
            for (String name : List.of("libquadmath.so.0", "libgfortran.so.5", "libopenblas.so.0")) {
                Optional<byte[]> bytes = BundledLibraries.read(RESOURCES + name);
                last = bytes.isEmpty() ? Optional.empty() : find(List.of(BundledLibraries.inCache(bytes.get(), name).toString()));
            }
        } catch (IOException e) {
            throw new DeviceException("OpenBLAS could not be unpacked: %s; set %s to a folder that can be written".formatted(FileErrors.cause(e), Settings.variable("cache")));
        }
        return last;
    }

    /// OpenBLAS starts a thread for each core as it loads, in every rank, unless it is told otherwise.
    private static Optional<NativeLibrary> find(List<String> candidates) {
        return LibC.withVariable("OPENBLAS_NUM_THREADS", "1", () -> NativeLibrary.find(candidates));
    }
}
