package dev.cannonade.core.formats;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/// A matrix file as a stream of entries, with any symmetry expanded. A position may come more than once.
public interface EntryReader extends AutoCloseable {
    /// How many entries are handled at a time.
    int BATCH_ENTRIES = 1 << 16;

    /// What a file says of itself before its entries.
    record Header(int rows, int cols, boolean complex) {}

    /// Opens a matrix file. An edge list is read whole, to number its nodes.
    static EntryReader open(Path file) {
        TextReader reader = TextReader.open(file);
        return reader.ids().isPresent() ? new NumberedGraph(reader) : reader;
    }

    /// The shape and kind of the matrix.
    Header header();

    /// Appends entries until `into` holds `limit` or so. Returns false when the file has ended, and is sound.
    boolean read(Entries into, int limit);

    /// All entries that are left, in batches.
    default List<Entries> readAll() {
        return drain(batch -> read(batch, BATCH_ENTRIES));
    }

    /// All that a source appends, which returns whether more may follow, in batches.
    static List<Entries> drain(Predicate<Entries> source) {
        List<Entries> batches = new ArrayList<>();
        do {
            batches.add(new Entries());
        } while (source.test(batches.getLast()));
        return batches;
    }

    @Override
    void close();
}
