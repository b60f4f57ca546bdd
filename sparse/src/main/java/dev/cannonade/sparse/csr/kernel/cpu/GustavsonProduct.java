package dev.cannonade.sparse.csr.kernel.cpu;

import dev.cannonade.core.device.cpu.CpuDevice;
import dev.cannonade.core.memory.Buffer;
import dev.cannonade.core.memory.Host;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.sparse.csr.kernel.PatternKernels;
import dev.cannonade.sparse.csr.kernel.PatternKernels.Counts;
import dev.cannonade.sparse.csr.kernel.RowRuns;
import dev.cannonade.sparse.csr.kernel.SparseRows;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/// One product of sparse rows on a rank's threads. Counting its entries first would cost half as much as making
/// them, so runs of rows go into pieces of their own, which are then joined. A lone thread makes the runs in order,
/// so it guesses their size from a sample, and writes them all into one piece.
final class GustavsonProduct implements AutoCloseable {
    private static final int ENTRY_BYTES = Integer.BYTES + Double.BYTES;

    /// One of so many runs is sampled, and the guess is this much over what they say.
    private static final int SAMPLED = 64;

    private static final double MARGIN = 1.08;

    /// A piece that is emptier than this is not kept as the result.
    private static final double LEAST_FILL = 0.8;

    private final CpuDevice device;
    private final SparseRows a;
    private final SparseRows b;
    private final IntFunction<RowAccumulator> accumulators;
    private final int[] runs;

    /// Each piece stands at its first run.
    private final @Nullable Piece[] pieces;

    private static final class Piece {
        final Buffer memory;
        final long capacity;
        long size;

        Piece(CpuDevice device, long capacity) {
            this.capacity = capacity;
            memory = device.memory().allocate(ENTRY_BYTES * capacity);
        }

        long values() {
            return memory.address();
        }

        long columns() {
            return values() + Double.BYTES * capacity;
        }

        void append(RowAccumulator made) {
            made.copyTo(values() + Double.BYTES * size, columns() + Integer.BYTES * size);
            size += made.size();
        }
    }

    GustavsonProduct(CpuDevice device, SparseRows a, SparseRows b, IntFunction<RowAccumulator> accumulators) {
        this.device = device;
        this.a = a;
        this.b = b;
        this.accumulators = accumulators;
        runs = RowRuns.of(a);
        pieces = new Piece[runs.length - 1];
    }

    /// The product, whose memory `scope` gets.
    SparseRows make(Scope scope) {
        long starts = SparseRows.newStarts(scope, device, a.count());
        int done = device.workers().available() == 1 ? fillOnePiece(starts) : 0;
        device.workers().forEach(pieces.length - done, (worker, from, to) -> {
            for (int run = done + from; run < done + to; run++) {
                keep(run, multiply(worker, run, starts));
            }
        });
        Counts lengths = PatternKernels.of(device).scan(starts, a.count());
        SparseRows.requireWithinLimit(a.count(), lengths.total());
        Piece first = done > 0 ? pieces[0] : null;
        if (first != null && first.size == lengths.total() && first.size >= LEAST_FILL * first.capacity) {
            scope.own(first.memory);
            pieces[0] = null;
            return SparseRows.of(a.count(), starts, lengths, first.columns(), first.values());
        }
        return joined(SparseRows.sized(scope, device, a.count(), starts, lengths));
    }

    private RowAccumulator multiply(int worker, int run, long lengths) {
        RowAccumulator accumulator = accumulators.apply(worker);
        accumulator.multiply(a, b, runs[run], runs[run + 1], lengths);
        return accumulator;
    }

    private void keep(int run, RowAccumulator made) {
        Piece piece = new Piece(device, made.size());
        pieces[run] = piece;
        piece.append(made);
    }

    /// Returns the number of runs that it has taken. A guess that is wrong must leave room to join the pieces.
    private int fillOnePiece(long lengths) {
        long sampled = 0;
        int samples = pieces.length / SAMPLED;
        for (int sample = 0; sample < samples; sample++) {
            sampled += multiply(0, sample * SAMPLED + SAMPLED / 2, lengths).size();
        }
        long guess = (long) (MARGIN * sampled / Math.max(1, samples) * pieces.length);
        if (guess == 0 || ENTRY_BYTES * guess > device.memory().availableBytes() / 4) {
            return 0;
        }
        Piece all = new Piece(device, guess);
        pieces[0] = all;
        for (int run = 0; run < pieces.length; run++) {
            RowAccumulator made = multiply(0, run, lengths);
            if (all.size + made.size() > all.capacity) {
                if (run == 0) {
                    all.memory.close();
                }
                return run;
            }
            all.append(made);
        }
        return pieces.length;
    }

    private SparseRows joined(SparseRows product) {
        device.workers().forEach(pieces.length, (_, from, to) -> {
            for (int run = from; run < to; run++) {
                Piece piece = pieces[run];
                long first = Host.getInt(product.firsts(), runs[run]);
                if (piece != null) {
                    Host.copy(piece.values(), product.values() + Double.BYTES * first, Double.BYTES * piece.size);
                    Host.copy(piece.columns(), product.sources() + Integer.BYTES * first, Integer.BYTES * piece.size);
                }
            }
        });
        return product;
    }

    @Override
    public void close() {
        for (Piece piece : pieces) {
            if (piece != null) {
                piece.memory.close();
            }
        }
    }
}
