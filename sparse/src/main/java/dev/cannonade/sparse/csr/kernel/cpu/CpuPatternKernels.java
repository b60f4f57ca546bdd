package dev.cannonade.sparse.csr.kernel.cpu;

import dev.cannonade.core.device.cpu.CpuDevice;
import dev.cannonade.core.memory.Host;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.sparse.csr.kernel.PatternKernels;
import dev.cannonade.sparse.csr.kernel.RowRuns;
import dev.cannonade.sparse.csr.kernel.SparseRows;
import dev.cannonade.sparse.csr.kernel.Term;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;

/// The local algebra on a rank's threads.
public record CpuPatternKernels(CpuDevice device) implements PatternKernels {
    private static final int ROWS_A_TASK = 1024;

    @Override
    public Counts scan(long counts, int length) {
        long total = 0;
        int largest = 0;
        for (int at = 0; at < length; at++) {
            int count = Host.getInt(counts, at);
            Host.setInt(counts, at, (int) total);
            total += count;
            largest = Math.max(largest, count);
        }
        Host.setInt(counts, length, (int) total);
        return new Counts(total, largest);
    }

    @Override
    public SparseRows sum(Scope scope, int count, Term a, Term b) {
        long starts = SparseRows.newStarts(scope, device, count);
        inTasks(count, (from, to) -> new RowMerger(a, b).count(from, to, starts));
        SparseRows sum = SparseRows.sized(scope, device, count, starts, scan(starts, count));
        inTasks(count, (from, to) -> new RowMerger(a, b).fill(from, to, sum));
        return sum;
    }

    private void inTasks(int count, RowRuns.Work work) {
        device.workers()
                .forEach(
                        Math.ceilDiv(count, ROWS_A_TASK),
                        (_, from, to) -> work.run(from * ROWS_A_TASK, (int) Math.min(count, (long) to * ROWS_A_TASK)));
    }

    /// The accumulator of each worker, which is made when that first asks.
    private static IntFunction<RowAccumulator> accumulators(int width, boolean[] ofA, boolean[] ofB) {
        Map<Integer, RowAccumulator> made = new ConcurrentHashMap<>();
        return worker -> made.computeIfAbsent(worker, _ -> new RowAccumulator(width, ofA, ofB));
    }

    @Override
    public SparseRows product(Scope scope, SparseRows a, SparseRows b, int width) {
        boolean[] ofB = following(b);
        boolean[] ofA = a.equals(b) ? ofB : following(a);
        try (GustavsonProduct product = new GustavsonProduct(device, a, b, accumulators(width, ofA, ofB))) {
            return product.make(scope);
        }
    }

    private boolean[] following(SparseRows rows) {
        boolean[] following = new boolean[rows.count()];
        inTasks(rows.count(), (from, to) -> {
            for (int row = from; row < to; row++) {
                following[row] = RowAccumulator.follows(rows, row);
            }
        });
        return following;
    }

    @Override
    public void productOnPattern(SparseRows a, SparseRows b, int width, SparseRows c) {
        int[] runs = RowRuns.of(a);
        IntFunction<RowAccumulator> accumulators = accumulators(width, new boolean[0], new boolean[0]);
        device.workers().forEach(runs.length - 1, (worker, from, to) -> {
            RowAccumulator accumulator = accumulators.apply(worker);
            for (int row = runs[from]; row < runs[to]; row++) {
                accumulator.multiplyOnPattern(a, b, row, c);
            }
        });
    }

    /// Each of a few threads counts and places the entries of one range of rows, with cursors of its own.
    @Override
    public SparseRows transposed(Scope scope, SparseRows rows, int width) {
        int parts = Math.clamp(
                rows.entries() / Math.max(width, 1 << 16), 1, device.workers().count());
        int[] runs = RowRuns.of(rows, parts);
        int[][] cursors = new int[parts][width];
        device.workers().forEach(parts, (_, from, to) -> {
            for (int part = from; part < to; part++) {
                tally(rows, runs[part], runs[part + 1], cursors[part]);
            }
        });
        long starts = SparseRows.newStarts(scope, device, width);
        inTasks(width, (from, to) -> {
            for (int col = from; col < to; col++) {
                int length = 0;
                for (int[] cursor : cursors) {
                    length += cursor[col];
                    cursor[col] = length - cursor[col];
                }
                Host.setInt(starts, col, length);
            }
        });
        SparseRows transpose = SparseRows.sized(scope, device, width, starts, scan(starts, width));
        device.workers().forEach(parts, (_, from, to) -> {
            for (int part = from; part < to; part++) {
                for (int row = runs[part]; row < runs[part + 1]; row++) {
                    place(rows, row, cursors[part], transpose);
                }
            }
        });
        return transpose;
    }

    private static void tally(SparseRows rows, int from, int to, int[] counts) {
        long sources = rows.sources();
        for (int e = Host.getInt(rows.firsts(), from), end = Host.getInt(rows.firsts(), to); e < end; e++) {
            counts[Host.getInt(sources, e)]++;
        }
    }

    private static void place(SparseRows rows, int row, int[] cursors, SparseRows into) {
        for (int e = Host.getInt(rows.firsts(), row), end = Host.getInt(rows.ends(), row); e < end; e++) {
            int col = Host.getInt(rows.sources(), e);
            int at = Host.getInt(into.firsts(), col) + cursors[col]++;
            Host.setInt(into.sources(), at, row);
            Host.setDouble(into.values(), at, Host.getDouble(rows.values(), e));
        }
    }
}
