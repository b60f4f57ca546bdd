package dev.cannonade.core.formats;

import java.nio.file.Path;

/// A matrix file as a stream of entries, with any symmetry expanded. A position may come more than once.
public interface EntryReader extends AutoCloseable {
    /// What a file says of itself before its entries.
    record Header(int rows, int cols, boolean complex) {}

    /// Opens a matrix file.
    static EntryReader open(Path file) {
        return MatrixMarketReader.open(file);
    }

    /// The shape and kind of the matrix.
    Header header();

    /// Appends entries until `into` holds `limit` or so. Returns false when the file has ended, and is sound.
    boolean read(Entries into, int limit);

    @Override
    void close();
}
