package dev.cannonade.core.formats;

import dev.cannonade.core.OutputException;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// The kinds of matrix file that are told apart by the ending of their name.
public enum FileFormat {
    CHECKPOINT("cmat"),
    CP2K_CSR("csr(\\.gz)?"),
    NPY("npy"),
    NPZ("npz"),

    /// Matrix Market or an edge list, which their contents tell apart.
    TEXT("");

    private final Pattern name;

    FileFormat(String ending) {
        name = Pattern.compile("(?is).*\\." + ending);
    }

    /// The format that a file's name stands for.
    public static FileFormat of(Path file) {
        return Stream.of(values())
                .filter(format -> format.name.matcher(file.toString()).matches())
                .findFirst()
                .orElse(TEXT);
    }

    /// The format in which to write a dense matrix, or a sparse one, to `file`.
    ///
    /// @throws OutputException if that format cannot hold it
    public static FileFormat toWrite(Path file, boolean dense) {
        FileFormat format = of(file);
        String obstacle = switch (format) {
            case CP2K_CSR -> "CP2K's format is only read";
            case NPY -> dense ? "" : ".npy is for dense matrices, which are real";
            case NPZ -> dense ? ".npz is for sparse matrices" : "";
            case CHECKPOINT -> "";
            case TEXT ->
                file.toString().matches("(?is).*\\.(cmat|np[yz])\\.gz")
                        ? "only Matrix Market is written with gzip"
                        : "";
        };
        if (!obstacle.isEmpty()) {
            throw new OutputException("%s cannot be written: %s; end the name in .mtx, .%s or .cmat"
                    .formatted(file, obstacle, dense ? "npy" : "npz"));
        }
        return format;
    }
}
