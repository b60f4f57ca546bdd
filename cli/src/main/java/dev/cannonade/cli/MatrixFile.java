package dev.cannonade.cli;

import dev.cannonade.core.InvalidInputException;
import dev.cannonade.core.formats.EntryReader;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/// A matrix file whose shape is known.
record MatrixFile(Path path, int rows, int cols) {
    /// Reads the header. Collective.
    static MatrixFile inspect(Job job, Path path) {
        int[] shape = job.onFirstRank("inspect", () -> {
            if (Files.exists(path) && !Files.isRegularFile(path) && !Files.isDirectory(path)) {
                throw new InvalidInputException(
                        path + " is a pipe or a device, but it has to be read twice; save it as a file");
            }
            try (EntryReader reader = EntryReader.open(path)) {
                return new int[] {reader.header().rows(), reader.header().cols()};
            }
        });
        return new MatrixFile(path, shape[0], shape[1]);
    }

    /// Reads the matrix. Collective.
    BlockSparseMatrix read(Job job, BlockSizes sizes) {
        job.progress().show("reading " + path);
        return BlockSparseMatrix.read(
                job.context(),
                path,
                sizes.over(rows, "the row count of " + path),
                sizes.over(cols, "the column count of " + path));
    }

    /// Writes `matrix` if there is a `target`. Collective.
    static void write(Job job, BlockSparseMatrix matrix, @Nullable Path target) {
        if (target != null) {
            job.progress().show("writing " + target);
            matrix.write(target);
        }
    }

    @Override
    public String toString() {
        return path + " (" + rows + " x " + cols + ")";
    }
}
