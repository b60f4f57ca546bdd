package dev.cannonade.core.formats;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/// Streams a graph with one edge on each line: two ids, and a weight if there is a third column.
///
/// The first edge decides the separator and the number of columns. Before it may stand a line of column names.
final class EdgeListReader implements TextReader {
    /// The usual names of the first three columns.
    private static final List<String> ROLES =
            List.of("(?i)from|source|src", "(?i)to|target|dst|dest|destination", "(?i)weight");

    private final Lines lines;
    private final NodeCodes ids = new NodeCodes();
    private final byte separator;
    private final int columns;

    EdgeListReader(Lines lines) {
        this.lines = lines;
        nextEdge();
        String line = IntStream.range(0, Math.min(2, lines.fields()))
                .mapToObj(lines::text)
                .collect(Collectors.joining(" "));
        separator = (byte) (line.matches("[^,;]*;.*") ? ';' : line.contains(",") ? ',' : 0);
        lines.back();
        lines.separateAt(separator);
        nextEdge();
        if (lines.fields() >= 2 && !lines.hasEmptyField(2) && isName(lines.text(0)) && isName(lines.text(1))) {
            skipNames();
        }
        columns = dataFields();
        lines.back();
    }

    private EdgeListReader(EdgeListReader whole, Lines lines) {
        this.lines = lines;
        separator = whole.separator;
        columns = whole.columns;
        lines.separateAt(separator);
    }

    /// The names choose no columns, so they must not contradict the order in which those are read.
    private void skipNames() {
        int names = dataFields();
        for (int role = 0; role < ROLES.size(); role++) {
            for (int field = 0; field < names; field++) {
                if (field != role
                        && lines.text(field).matches(ROLES.get(role))
                        && !(role < names && lines.text(role).matches(ROLES.get(role)))) {
                    throw lines.error(
                            "column %d is named %s, but the columns must be source, target and weight, in that order"
                                    .formatted(field + 1, lines.quoted(field)));
                }
            }
        }
        nextEdge();
        if (dataFields() > names) {
            throw lines.error(
                    "the line has more columns than there are names; drop any row labels, or name every column");
        }
    }

    private static boolean isName(String field) {
        return field.matches("[\\p{L}_].*");
    }

    private void nextEdge() {
        if (!lines.nextData()) {
            throw lines.fileError("the file has neither a Matrix Market banner nor any edges");
        }
    }

    /// The fields before any comment.
    private int dataFields() {
        return IntStream.range(0, lines.fields())
                .filter(lines::startsComment)
                .findFirst()
                .orElse(lines.fields());
    }

    @Override
    public boolean read(Entries into, int limit) {
        while (into.size() < limit) {
            if (!lines.nextData()) {
                return false;
            }
            if (lines.fields() != columns || columns < 2) {
                checkFields();
            }
            if (lines.hasEmptyField(Math.min(3, columns))) {
                throw lines.error("a field is empty; an edge is two ids, and then perhaps a weight");
            }
            into.add(
                    ids.code(lines.wholeNumber(0, "the first id")),
                    ids.code(lines.wholeNumber(1, "the second id")),
                    columns > 2 ? lines.real(2) : 1,
                    0);
        }
        return true;
    }

    private void checkFields() {
        int fields = dataFields();
        if (fields < 2) {
            throw lines.error("the line has only %s, but an edge needs two ids".formatted(lines.quoted(0)));
        }
        if (fields != columns) {
            throw lines.error("the line has %d columns, but the first edge has %d%s"
                    .formatted(
                            fields,
                            columns,
                            Math.min(fields, columns) == 2 ? "; give every edge a weight, or none" : ""));
        }
    }

    @Override
    public Header header() {
        return new Header(0, 0, false);
    }

    @Override
    public Optional<NodeCodes> ids() {
        return Optional.of(ids);
    }

    @Override
    public TextReader part(Lines range, boolean first) {
        return first ? new EdgeListReader(range) : new EdgeListReader(this, range);
    }

    @Override
    public boolean hasIndependentLines() {
        return true;
    }

    @Override
    public Tally tally() {
        return new Tally(0, false, false);
    }

    @Override
    public void close() {
        lines.close();
    }
}
