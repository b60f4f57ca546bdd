package dev.cannonade.sparse.csr.kernel;

import dev.cannonade.core.ElementType;
import dev.cannonade.core.MemoryBudgetException;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.index.Span;
import dev.cannonade.core.memory.Scope;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.IntSummaryStatistics;
import java.util.stream.IntStream;

/// Sparse rows in a device's memory, as addresses of arrays. It owns nothing.
///
/// Row `r` has the entries `firsts[r]` to `ends[r] - 1`. Entry `e` multiplies row `sources[e]` of X by `values[e]`,
/// and the sum goes to row `targets[r]` of Y.
///
/// @param entries the number of entries in these rows
/// @param longest the most that one row has
/// @param targets 0 if row `r` goes to row `r`
public record SparseRows(
        int count,
        int entries,
        int longest,
        long firsts,
        long ends,
        long targets,
        long sources,
        long values,
        ElementType type) {
    /// Java's arrays end a little short of 2^31.
    private static final int LIMIT = Integer.MAX_VALUE - 16;

    /// Copies rows in compressed form to a device, with values that are not yet set. `scope` gets the memory.
    ///
    /// @param targets empty if row `r` goes to row `r`
    public static SparseRows upload(
            Scope scope, Device device, int[] starts, int[] targets, int[] sources, ElementType type) {
        int longest = 0;
        for (int row = 1; row < starts.length; row++) {
            longest = Math.max(longest, starts[row] - starts[row - 1]);
        }
        long firsts = upload(scope, device, starts);
        return new SparseRows(
                starts.length - 1,
                sources.length,
                longest,
                firsts,
                firsts + Integer.BYTES,
                targets.length == 0 ? 0 : upload(scope, device, targets),
                upload(scope, device, sources),
                allocate(scope, device, (long) sources.length * type.bytes()),
                type);
    }

    /// The address of a copy of `numbers` on a device. `scope` gets the memory.
    public static long upload(Scope scope, Device device, int[] numbers) {
        return scope.own(device.upload(MemorySegment.ofArray(numbers))).address();
    }

    /// Room for the starts of `count` rows, and their end.
    public static long newStarts(Scope scope, Device device, int count) {
        return allocate(scope, device, Integer.BYTES * (count + 1L));
    }

    /// Plain rows in double with these starts, and room for their entries.
    public static SparseRows sized(Scope scope, Device device, int count, long starts, PatternKernels.Counts lengths) {
        requireWithinLimit(count, lengths.total());
        long sources = allocate(scope, device, Integer.BYTES * lengths.total());
        return of(count, starts, lengths, sources, allocate(scope, device, Double.BYTES * lengths.total()));
    }

    /// The same, for entries that have their room and are within the limit.
    public static SparseRows of(int count, long starts, PatternKernels.Counts lengths, long sources, long values) {
        int entries = (int) lengths.total();
        return new SparseRows(
                count,
                entries,
                lengths.largest(),
                starts,
                starts + Integer.BYTES,
                0,
                sources,
                values,
                ElementType.DOUBLE);
    }

    /// Checks that one rank can hold so many rows and entries.
    public static void requireWithinLimit(int count, long entries) {
        if (Math.max(entries, count) > LIMIT) {
            throw new MemoryBudgetException(
                    "a rank would hold %s rows with %s entries, but its limit is %s of either; use more ranks"
                            .formatted(count, entries, LIMIT));
        }
    }

    /// This pattern, with room for other values in double.
    public SparseRows withNewValues(Scope scope, Device device) {
        long room = allocate(scope, device, (long) Double.BYTES * entries);
        return new SparseRows(count, entries, longest, firsts, ends, targets, sources, room, ElementType.DOUBLE);
    }

    private static long allocate(Scope scope, Device device, long bytes) {
        return scope.own(device.memory().allocate(bytes)).address();
    }

    /// A copy of the pattern of rows that follow each other, with values of `newType` that are not yet set.
    public SparseRows copyPattern(Scope scope, Device device, ElementType newType) {
        long starts = copyInts(scope, device, firsts, count + 1L);
        return new SparseRows(
                count,
                entries,
                longest,
                starts,
                starts + Integer.BYTES,
                targets == 0 ? 0 : copyInts(scope, device, targets, count),
                copyInts(scope, device, sources, entries),
                allocate(scope, device, (long) entries * newType.bytes()),
                newType);
    }

    private static long copyInts(Scope scope, Device device, long from, long length) {
        long to = allocate(scope, device, Integer.BYTES * length);
        device.compute().copy(from, to, Integer.BYTES * length);
        return to;
    }

    /// Other rows, which are made of these entries. No entry is copied; `scope` gets the memory of the list.
    public SparseRows cutInto(Segments segments, Scope scope, Device device) {
        IntSummaryStatistics lengths =
                IntStream.range(0, segments.count()).map(segments::length).summaryStatistics();
        return new SparseRows(
                segments.count(),
                (int) lengths.getSum(),
                Math.max(0, lengths.getMax()),
                upload(scope, device, segments.firsts()),
                upload(scope, device, segments.ends()),
                upload(scope, device, segments.targets()),
                sources,
                values,
                type);
    }

    /// Where the rows start and end, and their targets, on the host.
    public Segments segments(Device device) {
        return new Segments(
                device.downloadInts(firsts, count),
                device.downloadInts(ends, count),
                targets == 0 ? IntStream.range(0, count).toArray() : device.downloadInts(targets, count));
    }

    /// Whether this is plain CSR: each row follows the one before, and row `r` goes to row `r`.
    public boolean isPlain() {
        return targets == 0;
    }

    /// Sets the values of rows that follow each other, rounded to their type.
    public void setValues(Device device, double[] numbers) {
        if (type == ElementType.DOUBLE) {
            device.compute().upload(MemorySegment.ofArray(numbers), values);
            return;
        }
        for (Span part : Span.cover(entries, 1 << 20)) {
            float[] rounded = new float[part.length()];
            for (int e = 0; e < rounded.length; e++) {
                rounded[e] = (float) numbers[part.start() + e];
            }
            device.compute().upload(MemorySegment.ofArray(rounded), values + (long) Float.BYTES * part.start());
        }
    }

    /// The values of the entries `first` to `first + length - 1`, on the host.
    public double[] values(Device device, int first, int length) {
        long address = values + (long) first * type.bytes();
        if (type == ElementType.DOUBLE) {
            return device.downloadDoubles(address, length);
        }
        float[] stored = new float[length];
        device.compute().download(address, MemorySegment.ofArray(stored));
        double[] widened = new double[length];
        Arrays.setAll(widened, e -> stored[e]);
        return widened;
    }

    /// The sources of those entries, on the host.
    public int[] sources(Device device, int first, int length) {
        return device.downloadInts(sources + (long) Integer.BYTES * first, length);
    }
}
