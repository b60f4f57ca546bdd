package dev.cannonade.core.formats;

import java.util.List;

/// A whole edge list in memory, as the entries of its adjacency matrix.
final class NumberedGraph implements EntryReader {
    private final List<Entries> batches;
    private final int nodes;
    private int next;

    /// Reads and closes `edges`.
    NumberedGraph(TextReader edges) {
        try (edges) {
            batches = edges.readAll();
        }
        long[] large = edges.ids().orElseThrow().largeIds();
        long[] ids = NodeNumbers.distinct(batches, List.of(large));
        new NodeNumbers(ids).renumber(batches, large);
        nodes = ids.length;
    }

    @Override
    public Header header() {
        return new Header(nodes, nodes, false);
    }

    @Override
    public boolean read(Entries into, int limit) {
        if (next < batches.size()) {
            into.addAll(batches.set(next++, new Entries()));
        }
        return next < batches.size();
    }

    @Override
    public void close() {
        batches.clear();
    }
}
