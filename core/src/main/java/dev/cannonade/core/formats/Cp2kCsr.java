package dev.cannonade.core.formats;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/// Reads the text that CP2K's `S_CSR_WRITE` and `KS_CSR_WRITE` give: lines of a row, a column and a real or complex
/// value, with no header.
///
/// The order of the matrix is its largest index. A file with nothing under the diagonal is the upper triangle of a
/// Hermitian matrix.
final class Cp2kCsr {
    private Cp2kCsr() {}

    static EntryReader read(Path file) {
        List<Entries> batches = new ArrayList<>();
        int rows = 0;
        int cols = 0;
        int fields = 0;
        boolean lower = false;
        try (Lines lines = Lines.open(file)) {
            while (lines.nextData()) {
                fields = fields == 0 ? Math.clamp(lines.fields(), 3, 4) : fields;
                if (lines.fields() != fields) {
                    throw lines.error(
                            "the line has %d fields, not a row, a column and %s; if CP2K wrote it, turn BINARY off"
                                    .formatted(lines.fields(), fields == 3 ? "a value" : "two parts of a value"));
                }
                int row = index(lines, 0, "the row");
                int col = index(lines, 1, "the column");
                Entries.lastWithRoom(batches).add(row - 1, col - 1, lines.real(2), fields == 4 ? lines.real(3) : 0);
                rows = Math.max(rows, row);
                cols = Math.max(cols, col);
                lower |= row > col;
            }
            if (rows == 0 || rows != cols) {
                throw lines.fileError(
                        rows == 0
                                ? "the file is empty"
                                : "the rows end at %d but the columns at %d, so the file is cut short; CP2K's matrices are square"
                                        .formatted(rows, cols));
            }
        }
        if (!lower) {
            batches.addAll(batches.stream().map(Cp2kCsr::mirrors).toList());
        }
        return new HeldEntries(new EntryReader.Header(rows, cols, fields == 4), batches);
    }

    private static int index(Lines lines, int field, String what) {
        long index = lines.wholeNumber(field, what);
        if (index < 1 || index > Integer.MAX_VALUE) {
            throw lines.error("%s is %d, but indices run from 1 to %d".formatted(what, index, Integer.MAX_VALUE));
        }
        return (int) index;
    }

    private static Entries mirrors(Entries upper) {
        Entries lower = new Entries();
        IntStream.range(0, upper.size())
                .filter(e -> upper.row(e) != upper.col(e))
                .forEach(e -> lower.add(
                        /* row= */ upper.col(e), /* col= */ upper.row(e), upper.real(e), -upper.imaginary(e)));
        return lower;
    }
}
