package dev.cannonade.sparse.csr.kernel;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import dev.cannonade.core.ElementType;
import java.lang.foreign.MemorySegment;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/// The structure of a local product: row `targets[r]` of Y gets the sum, over the entries `starts[r]` to `starts[r
/// + 1] - 1`, of a value times row `sources[e]` of X.
///
/// @param origins where each entry's value is in the caller's array, or -1 for a value of 1
public record RowPattern(int[] starts, int[] targets, int[] sources, int[] origins) {
    /// The number of rows.
    public int rows() {
        return targets.length;
    }

    /// The number of entries.
    public int entries() {
        return sources.length;
    }

    /// The number of entries of a row.
    public int length(int row) {
        return starts[row + 1] - starts[row];
    }

    /// The value of an entry.
    public double value(int entry, double[] values) {
        return origins[entry] < 0 ? 1 : values[origins[entry]];
    }

    /// Some of the rows, in this order.
    public RowPattern select(int[] rows) {
        int[] newStarts = new int[rows.length + 1];
        for (int r = 0; r < rows.length; r++) {
            newStarts[r + 1] = newStarts[r] + length(rows[r]);
        }
        RowPattern chosen = new RowPattern(
                newStarts, new int[rows.length], new int[newStarts[rows.length]], new int[newStarts[rows.length]]);
        for (int r = 0; r < rows.length; r++) {
            chosen.targets[r] = targets[rows[r]];
            System.arraycopy(sources, starts[rows[r]], chosen.sources, newStarts[r], length(rows[r]));
            System.arraycopy(origins, starts[rows[r]], chosen.origins, newStarts[r], length(rows[r]));
        }
        return chosen;
    }

    /// The rows that pass a test.
    public RowPattern select(IntPredicate wanted) {
        int[] rows = IntStream.range(0, rows()).filter(wanted).toArray();
        return rows.length == rows() ? this : select(rows);
    }

    /// All rows, of which those that pass a test have lost their entries.
    public RowPattern emptied(IntPredicate unwanted) {
        RowPattern kept = select(unwanted.negate());
        int[] newStarts = new int[starts.length];
        for (int row = 0; row < rows(); row++) {
            newStarts[row + 1] = newStarts[row] + (unwanted.test(row) ? 0 : length(row));
        }
        return new RowPattern(newStarts, targets, kept.sources, kept.origins);
    }

    /// The values of the entries, in this type.
    public MemorySegment values(double[] values, ElementType type) {
        MemorySegment out = type == ElementType.FLOAT
                ? MemorySegment.ofArray(new float[entries()])
                : MemorySegment.ofArray(new double[entries()]);
        for (int e = 0; e < entries(); e++) {
            if (type == ElementType.FLOAT) {
                out.setAtIndex(JAVA_FLOAT, e, (float) value(e, values));
            } else {
                out.setAtIndex(JAVA_DOUBLE, e, value(e, values));
            }
        }
        return out;
    }
}
