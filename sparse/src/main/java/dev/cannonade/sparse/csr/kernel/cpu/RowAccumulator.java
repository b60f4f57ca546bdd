package dev.cannonade.sparse.csr.kernel.cpu;

import dev.cannonade.core.memory.Host;
import dev.cannonade.sparse.csr.kernel.RowRuns;
import dev.cannonade.sparse.csr.kernel.SparseRows;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;

/// One thread's tables for Gustavson's product, which sums a row of `a b` in an array as wide as `b`.
final class RowAccumulator {
    /// A row up to this long is sorted by insertion.
    private static final int SHORT = 16;

    /// A run of rows that repeat each other ends at about so many entries, which stay in the first-level cache.
    private static final int RUN_ENTRIES = 2600;

    /// Finding the places of the products pays from so many rows on.
    private static final int LEAST_RUN = 8;

    private final double[] sums;

    /// 1 for the columns that the row has.
    private final byte[] seen;

    /// Those columns, in the order in which they came.
    private final int[] found;

    /// A bit for each column, and one for each word of those, for sorting.
    private final long[] bits;

    private final long[] words;
    private int[] columns = new int[0];
    private double[] values = new double[0];
    private int size;

    /// For each row of `a` and of `b`, whether it [#follows] the one before. Products on a mask need neither.
    private final boolean[] followingInA;

    private final boolean[] followingInB;

    RowAccumulator(int width, boolean[] followingInA, boolean[] followingInB) {
        this.followingInA = followingInA;
        this.followingInB = followingInB;
        sums = new double[width];
        seen = new byte[width];
        found = new int[width + 1];
        bits = new long[width / 64 + 1];
        words = new long[width / 4096 + 1];
    }

    /// Makes the rows `from` to `to - 1` of `a b`, and writes their `lengths`.
    void multiply(SparseRows a, SparseRows b, int from, int to, long lengths) {
        size = 0;
        for (int row = from; row < to; ) {
            int length = accumulate(a, b, row);
            int count = 1;
            while (row + count < to && (long) count * length < RUN_ENTRIES && repeats(a, row + count)) {
                count++;
            }
            count = count < LEAST_RUN ? 1 : count;
            long end = size + (long) count * length;
            if (end > columns.length) {
                SparseRows.requireWithinLimit(a.count(), end);
                columns = Arrays.copyOf(columns, (int) Math.max(end, Math.min(1 << 30, 2L * size + 1024)));
                values = Arrays.copyOf(values, columns.length);
            }
            sort(length);
            collect(length, size);
            if (count > 1) {
                repeat(a, b, row, count, length, size);
            }
            for (; count > 0; count--, size += length) {
                Host.setInt(lengths, row++, length);
            }
        }
    }

    /// The entries of those rows.
    int size() {
        return size;
    }

    void copyTo(long valueArray, long columnArray) {
        MemorySegment.copy(values, 0, Host.ALL, ValueLayout.JAVA_DOUBLE_UNALIGNED, valueArray, size);
        MemorySegment.copy(columns, 0, Host.ALL, ValueLayout.JAVA_INT_UNALIGNED, columnArray, size);
    }

    /// Whether a row has the columns of the one before, each one further on, as along a line of a grid.
    static boolean follows(SparseRows rows, int row) {
        int first = Host.getInt(rows.firsts(), row);
        int length = Host.getInt(rows.ends(), row) - first;
        boolean follows = row > 0 && first - Host.getInt(rows.firsts(), row - 1L) == length;
        for (int e = first; follows && e != first + length; e = RowRuns.after(e)) {
            follows = Host.getInt(rows.sources(), e) == Host.getInt(rows.sources(), (long) e - length) + 1;
        }
        return follows;
    }

    /// Whether that is sure to hold for a row of the product. Its products then go to the same places as those of
    /// the row before, so it needs no table and no sort.
    private boolean repeats(SparseRows a, int row) {
        int first = Host.getInt(a.firsts(), row);
        int end = Host.getInt(a.ends(), row);
        boolean repeats = followingInA[row];
        for (int e = first; repeats && e != end; e = RowRuns.after(e)) {
            repeats = followingInB[Host.getInt(a.sources(), e)];
        }
        return repeats;
    }

    /// Appends the rows after the one at `first`, of a run of `count` that repeat it. It takes one product at a time
    /// through all of them, which makes the inner loop long.
    private void repeat(SparseRows a, SparseRows b, int row, int count, int length, int first) {
        int end = first + count * length;
        Arrays.fill(values, first + length, end, 0);
        for (int at = first + length; at < end; at++) {
            columns[at] = columns[at - length] + 1;
        }
        int from = Host.getInt(a.firsts(), row);
        int to = Host.getInt(a.ends(), row);
        for (int e = from; e < to; e++) {
            int start = Host.getInt(b.firsts(), Host.getInt(a.sources(), e));
            int stop = Host.getInt(b.ends(), Host.getInt(a.sources(), e));
            for (int f = start, place = first; f < stop; f++) {
                while (columns[place] != Host.getInt(b.sources(), f)) {
                    place++;
                }
                addDown(
                        a.values() + (long) Double.BYTES * e,
                        to - from,
                        b.values() + (long) Double.BYTES * f,
                        stop - start,
                        place,
                        length,
                        end);
            }
        }
    }

    private void addDown(long left, int leftStep, long right, int rightStep, int place, int length, int end) {
        for (int at = place + length; at < end; at += length) {
            left += (long) Double.BYTES * leftStep;
            right += (long) Double.BYTES * rightStep;
            values[at] += Host.getDouble(left, 0) * Host.getDouble(right, 0);
        }
    }

    /// Whether a column is new cannot be predicted, so nothing branches on it.
    private int accumulate(SparseRows a, SparseRows b, int row) {
        long starts = b.firsts();
        long sources = b.sources();
        long numbers = b.values();
        int length = 0;
        for (int e = Host.getInt(a.firsts(), row), end = Host.getInt(a.ends(), row); e < end; e++) {
            int inner = Host.getInt(a.sources(), e);
            double factor = Host.getDouble(a.values(), e);
            for (int f = Host.getInt(starts, inner), stop = Host.getInt(starts, inner + 1L);
                    f != stop;
                    f = RowRuns.after(f)) {
                int col = Host.getInt(sources, f);
                sums[col] += factor * Host.getDouble(numbers, f);
                found[length] = col;
                length += 1 - seen[col];
                seen[col] = 1;
            }
        }
        return length;
    }

    private void sort(int length) {
        if (length <= SHORT) {
            insertionSort(length);
        } else {
            bitSort(length);
        }
    }

    private void insertionSort(int length) {
        for (int next = 1; next < length; next = RowRuns.after(next)) {
            int col = found[next];
            int at = next;
            for (; at > 0 && found[at - 1] > col; at = (at - 1) & Integer.MAX_VALUE) {
                found[at] = found[at - 1];
            }
            found[at] = col;
        }
    }

    private void bitSort(int length) {
        int least = Integer.MAX_VALUE;
        int most = 0;
        for (int at = 0; at != length; at = RowRuns.after(at)) {
            int col = found[at];
            bits[col >> 6] |= 1L << col;
            words[col >> 12] |= 1L << (col >> 6);
            least = Math.min(least, col);
            most = Math.max(most, col);
        }
        if ((most - least) >> 12 > SHORT * (long) length) {
            for (int at = 0; at < length; at++) {
                bits[found[at] >> 6] = 0;
                words[found[at] >> 12] = 0;
            }
            Arrays.sort(found, 0, length);
            return;
        }
        for (int group = least >> 12, at = 0; at < length; group++) {
            for (long used = words[group]; used != 0; used &= used - 1) {
                int word = group << 6 | Long.numberOfTrailingZeros(used);
                for (long set = bits[word]; set != 0; set &= set - 1) {
                    found[at++] = word << 6 | Long.numberOfTrailingZeros(set);
                }
                bits[word] = 0;
            }
            words[group] = 0;
        }
    }

    /// Appends the row at `first`, and clears the tables.
    private void collect(int length, int first) {
        for (int at = 0; at != length; at = RowRuns.after(at)) {
            int col = found[at];
            columns[first + at] = col;
            values[first + at] = sums[col];
            sums[col] = 0;
            seen[col] = 0;
        }
    }

    /// Sets the values of one row of `c`. The sums of other columns are left to pile up, since none is read before
    /// it is cleared.
    void multiplyOnPattern(SparseRows a, SparseRows b, int row, SparseRows c) {
        int first = Host.getInt(c.firsts(), row);
        int last = Host.getInt(c.ends(), row);
        if (first == last) {
            return;
        }
        for (int e = first; e != last; e = RowRuns.after(e)) {
            sums[Host.getInt(c.sources(), e)] = 0;
        }
        long sources = b.sources();
        long numbers = b.values();
        for (int e = Host.getInt(a.firsts(), row), end = Host.getInt(a.ends(), row); e < end; e++) {
            int inner = Host.getInt(a.sources(), e);
            double factor = Host.getDouble(a.values(), e);
            for (int f = Host.getInt(b.firsts(), inner), stop = Host.getInt(b.ends(), inner);
                    f != stop;
                    f = RowRuns.after(f)) {
                sums[Host.getInt(sources, f)] += factor * Host.getDouble(numbers, f);
            }
        }
        for (int e = first; e != last; e = RowRuns.after(e)) {
            Host.setDouble(c.values(), e, sums[Host.getInt(c.sources(), e)]);
        }
    }
}
