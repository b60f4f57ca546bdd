package dev.cannonade.core.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cannonade.core.InvalidInputException;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.core.settings.Spelling;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/// Reads a text file line by line, cut into fields at white space, without making strings.
///
/// Lines end with LF, CRLF or CR. No-break spaces count as white space. Every error names the file and the line.
public final class Lines implements AutoCloseable {
    /// The longest line that is read.
    public static final int MAX_LINE_BYTES = 1 << 20;

    private static final int QUOTED_CHARS = 40;

    private final String name;
    private final InputStream in;
    private final byte[] buffer = new byte[2 * MAX_LINE_BYTES];
    private int[] bounds = new int[16];
    private int position;
    private int limit;
    private int fields;
    private long line;
    private boolean ended;
    private boolean afterCarriageReturn;

    private Lines(String name, InputStream in) {
        this.name = name;
        this.in = in;
    }

    /// Opens a file.
    public static Lines open(Path file) {
        try {
            return open(file.toString(), Files.newInputStream(file));
        } catch (IOException e) {
            throw FileErrors.reading(file, e);
        }
    }

    /// Reads `raw`, which it closes; `name` stands in errors.
    public static Lines open(String name, InputStream raw) {
        try (Scope scope = new Scope()) {
            InputStream text = TextInput.decode(scope.own(raw));
            scope.release(raw);
            return new Lines(name, text);
        } catch (IOException e) {
            throw FileErrors.reading(name, e);
        }
    }

    /// Moves to the next line, blank or not. Returns false at the end of the file.
    public boolean next() {
        if (limit - position <= MAX_LINE_BYTES && !ended) {
            refill();
        }
        if (afterCarriageReturn && position < limit && buffer[position] == '\n') {
            position++;
        }
        if (position >= limit) {
            return false;
        }
        line++;
        int end = split(position, Math.min(limit, position + MAX_LINE_BYTES));
        if (end - position == MAX_LINE_BYTES) {
            throw error("the line is longer than the limit of " + Spelling.bytes(MAX_LINE_BYTES));
        }
        afterCarriageReturn = end < limit && buffer[end] == '\r';
        position = Math.min(limit, end + 1);
        return true;
    }

    /// Moves to the next line that is not blank and starts with neither `%` nor `#`.
    public boolean nextData() {
        while (next()) {
            if (fields > 0 && buffer[bounds[0]] != '%' && buffer[bounds[0]] != '#') {
                return true;
            }
        }
        return false;
    }

    private void refill() {
        System.arraycopy(buffer, position, buffer, 0, limit - position);
        limit -= position;
        position = 0;
        try {
            limit += in.readNBytes(buffer, limit, buffer.length - limit);
        } catch (IOException e) {
            throw FileErrors.reading(name, e);
        }
        ended = limit < buffer.length;
    }

    /// Finds the fields of the line at `at`, and returns where it ends.
    private int split(int at, int stop) {
        fields = 0;
        while (at < stop && buffer[at] != '\n' && buffer[at] != '\r') {
            if (isBlank(at, stop)) {
                at++;
                continue;
            }
            if (2 * fields == bounds.length) {
                bounds = Arrays.copyOf(bounds, 2 * bounds.length);
            }
            bounds[2 * fields] = at;
            do {
                at++;
            } while (at < stop
                    && (buffer[at] > ' ' || !(isBlank(at, stop) || buffer[at] == '\n' || buffer[at] == '\r')));
            bounds[2 * fields++ + 1] = at;
        }
        return at;
    }

    private boolean isBlank(int at, int stop) {
        byte b = buffer[at];
        return b == ' '
                || b == '\t'
                || b == '\f'
                || b == (byte) 0xa0
                || (b == (byte) 0xc2 && at + 1 < stop && buffer[at + 1] == (byte) 0xa0);
    }

    /// The number of the current line, from 1.
    public long line() {
        return line;
    }

    /// The number of fields on the current line.
    public int fields() {
        return fields;
    }

    /// A field as text.
    public String text(int field) {
        return new String(buffer, bounds[2 * field], bounds[2 * field + 1] - bounds[2 * field], UTF_8);
    }

    /// A field as a whole number of 0 or more; `what` names it in the error.
    public long wholeNumber(int field, String what) {
        long value = Numbers.parseWhole(buffer, bounds[2 * field], bounds[2 * field + 1]);
        if (value < 0) {
            throw error("%s is %s, not a whole number from 0 to 2^63 - 1".formatted(what, quoted(field)));
        }
        return value;
    }

    /// A field as a real number, in C's or Fortran's notation.
    public double real(int field) {
        try {
            return Numbers.parseReal(buffer, bounds[2 * field], bounds[2 * field + 1]);
        } catch (NumberFormatException e) {
            throw error("the value " + quoted(field) + " " + e.getMessage());
        }
    }

    /// A field in quotes, cut short and made printable, for a message.
    public String quoted(int field) {
        String text = text(field).replaceAll("[\\p{C}\\uFFFD]", "?");
        return "'" + (text.length() > QUOTED_CHARS ? text.substring(0, QUOTED_CHARS) + "..." : text) + "'";
    }

    /// An error in the current line.
    public InvalidInputException error(String cause) {
        return new InvalidInputException("%s, line %d: %s".formatted(name, line, cause));
    }

    /// An error in the file as a whole.
    public InvalidInputException fileError(String cause) {
        return new InvalidInputException(name + ": " + cause);
    }

    @Override
    public void close() {
        try {
            in.close();
        } catch (IOException e) {
            throw FileErrors.reading(name, e);
        }
    }
}
