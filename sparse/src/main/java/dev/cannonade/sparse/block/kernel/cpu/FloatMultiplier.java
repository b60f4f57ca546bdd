package dev.cannonade.sparse.block.kernel.cpu;

import dev.cannonade.core.device.Workers;
import dev.cannonade.core.device.cpu.CpuDevice;
import dev.cannonade.core.memory.Host;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.sparse.block.kernel.LocalProduct;
import dev.cannonade.sparse.block.kernel.Multiplier;
import dev.cannonade.sparse.block.kernel.PairGrades;
import dev.cannonade.sparse.block.kernel.RowCounts;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.LocalShape;
import dev.cannonade.sparse.block.storage.PageAllocator;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/// The numeric step of a graded product on the CPU, in the order of [StripMultiplier].
///
/// The narrow pairs of a block of C are summed in float, from copies of A and of a strip of B. Its few wide pairs
/// then follow one by one in double, from the operands themselves. The last stage takes each block's norm while
/// that is in the cache.
final class FloatMultiplier implements Multiplier {
    /// A sum of some thousand terms in float is good to 2^-20.
    static final double REACH = 1e5;

    /// Copying the operands takes about as long as the narrow pairs save, beyond this share of wide ones.
    private static final double MOST_WIDE = 0.5;

    private static final double LEAST_FLOPS = 2e8;

    /// Smaller blocks do not fill a vector of floats.
    private static final int LEAST_ELEMENTS = 64;

    private final CpuDevice device;
    private final Workers workers;
    private final Tiling floatTiles;
    private final Tiling doubleTiles;
    private final LocalProduct product;
    private final PairGrades grades;
    private final Blocks a;
    private final Blocks b;
    private final int planes;
    private final StoredBlocks values;
    private final FloatScales scales;
    private final int lead;
    private final List<Strips> stages = new ArrayList<>();
    private final List<RowWorker> rowWorkers = new ArrayList<>();
    private final Scope workspace;
    private final long packedOffsets;
    private final long packed;

    /// The address of the copy of each block of A, in the rows in hand.
    private final long copies;

    private Scope ofRows = new Scope();
    private long[] rowCopies = new long[0];

    /// The blocks of each row of B that lie in the current strip.
    private final int[] stripStart;

    private final int[] stripEnd;

    FloatMultiplier(CpuDevice device, Tiling floatTiles, Tiling doubleTiles, LocalProduct product, int[] stageStarts) {
        this.device = device;
        this.floatTiles = floatTiles;
        this.doubleTiles = doubleTiles;
        this.product = product;
        workers = device.workers();
        grades = Objects.requireNonNull(product.grades());
        a = product.a();
        b = product.b();
        planes = b.shape().type().parts();
        values = new StoredBlocks(b.shape().type());
        scales = FloatScales.of(product, grades.wideFrom());
        stripStart = new int[b.shape().rows()];
        stripEnd = new int[b.shape().rows()];
        long packedBytes = Math.max(1, (long) Float.BYTES * planes * planes * b.elements());
        lead = PairLists.lead(b.count(), packedBytes);
        long stripBytes = (long) Math.ceil((double) Strips.cacheBytes(workers.count()) * b.bytes() / packedBytes) + 1;
        try (Scope scope = new Scope()) {
            packedOffsets = room(scope, (long) Long.BYTES * b.count());
            copies = room(scope, (long) Long.BYTES * a.count());
            for (int stage = 0; stage + 1 < stageStarts.length; stage++) {
                stages.add(new Strips(
                        product,
                        stageStarts[stage],
                        stageStarts[stage + 1],
                        stripBytes,
                        Encoding.FLOAT,
                        packedOffsets));
            }
            packed = room(
                    scope, stages.stream().mapToLong(Strips::largestBytes).max().orElseThrow());
            long pairs = Math.min(
                    stages.stream().mapToLong(Strips::mostBlocks).max().orElseThrow(), PairLists.mostPairs(a, b));
            while (rowWorkers.size() < workers.count()) {
                rowWorkers.add(new RowWorker(scope, pairs));
            }
            workspace = scope.move();
        }
    }

    /// Floats have nothing to gain.
    static boolean suits(LocalProduct product, RowCounts counts) {
        return !product.b().shape().type().isSingle()
                && counts.totalFlops() >= LocalProduct.leastFlops(LEAST_FLOPS)
                && counts.wideFlops() <= MOST_WIDE * counts.totalFlops()
                && product.b().elements() >= (long) LEAST_ELEMENTS * product.b().count();
    }

    private long room(Scope scope, long bytes) {
        return scope.own(device.memory().allocate(bytes)).address();
    }

    @Override
    public long workBytes(int row) {
        long elements = 0;
        for (RowCursor block = new RowCursor(a, row); block.next(); ) {
            elements += block.length();
        }
        return Float.BYTES * elements * planes;
    }

    @Override
    public void reserve(Blocks c) {
        ofRows.close();
        ofRows = new Scope();
        rowCopies = PageAllocator.allocate(
                device.memory(),
                IntStream.range(c.firstRow(), c.endRow())
                        .mapToLong(this::workBytes)
                        .toArray(),
                ofRows);
        c.ensureNorms(_ -> {});
    }

    @Override
    public void run(Blocks c, int stage, boolean fresh) {
        Strips strips = stages.get(stage);
        int firstInner = strips.firstInner();
        int endInner = strips.endInner();
        RowCursor.forEachRow(workers, c, row -> copyRow(row, rowCopies[row - c.firstRow()], firstInner, endInner));
        int[] nextInRow =
                IntStream.range(c.firstRow(), c.endRow()).map(c::start).toArray();
        for (int k = firstInner; k < endInner; k++) {
            stripEnd[k] = b.start(k);
        }
        for (int strip = 0; strip < strips.count() && c.count() > 0; strip++) {
            int endCol = strips.end(strip);
            workers.forEach(endInner - firstInner, (_, first, end) -> {
                for (int k = firstInner + first; k < firstInner + end; k++) {
                    pack(k, endCol);
                }
            });
            workers.forEach(nextInRow.length, (worker, first, end) -> {
                for (int i = first; i < end; i++) {
                    nextInRow[i] =
                            rowWorkers.get(worker).multiply(c, c.firstRow() + i, nextInRow[i], endCol, strips, fresh);
                }
            });
        }
    }

    private void copyRow(int row, long to, int firstInner, int endInner) {
        int height = a.shape().rowSizes()[row];
        for (RowCursor block = new RowCursor(a, row); block.next(); ) {
            int k = block.col();
            if (k >= firstInner && k < endInner) {
                Host.setLong(copies, block.number(), to);
                values.packLeft(
                        Encoding.FLOAT,
                        to,
                        scales.ofA(),
                        block.address(),
                        height,
                        a.shape().colSizes()[k]);
                to += (long) Float.BYTES * planes * block.length();
            }
        }
    }

    /// Packs the blocks of row `k` of B, from where the last strip ended up to the column `endCol`.
    private void pack(int k, int endCol) {
        LocalShape shape = b.shape();
        stripStart[k] = stripEnd[k];
        stripEnd[k] = RowCursor.firstFrom(b, k, endCol);
        for (int block = stripStart[k]; block < stripEnd[k]; block++) {
            values.packRight(
                    Encoding.FLOAT,
                    packed + Host.getLong(packedOffsets, block),
                    scales.ofB(),
                    Host.getLong(b.addressArray(), block),
                    shape.rowSizes()[k],
                    shape.colSizes()[Host.getInt(b.colArray(), block)]);
        }
    }

    /// One thread's lists, and its room for a sum in float and for the operands of a wide pair.
    private final class RowWorker {
        private final long pairs;
        private final long narrowHeads;
        private final long wideHeads;
        private final long sums;
        private final long left;
        private final long right;

        RowWorker(Scope scope, long mostPairs) {
            long m = largest(a.shape().rowSizes());
            long k = planes * largest(b.shape().rowSizes());
            long n = planes * largest(b.shape().colSizes());
            pairs = room(scope, mostPairs * Pair.BYTES);
            narrowHeads = room(scope, (long) Long.BYTES * b.shape().cols());
            wideHeads = room(scope, (long) Long.BYTES * b.shape().cols());
            sums = room(scope, Float.BYTES * m * n);
            left = room(scope, Double.BYTES * m * k);
            right = room(scope, Double.BYTES * k * n);
        }

        private static long largest(int[] sizes) {
            return IntStream.of(sizes).max().orElse(0);
        }

        /// Does the blocks of a row from `first` up to the column `endCol`, and returns the number of the next.
        int multiply(Blocks c, int row, int first, int endCol, Strips strips, boolean fresh) {
            int end = PairLists.clearHeads(narrowHeads, c, first, c.end(row), endCol);
            if (end == first) {
                return end;
            }
            PairLists.clearHeads(wideHeads, c, first, end, endCol);
            listPairs(row, Host.getInt(c.colArray(), first), strips.firstInner(), strips.endInner());
            if (floatTiles.isFetching()) {
                PairLists.planFetches(narrowHeads, lead, c, first, end);
            }
            for (int block = first; block < end; block++) {
                long address = Host.getLong(c.addressArray(), block);
                int length = multiplyBlock(row, Host.getInt(c.colArray(), block), address, fresh);
                if (strips.equals(stages.getLast())) {
                    Host.setDouble(c.normArray(), block, values.norm(address, length));
                }
            }
            return end;
        }

        /// Walks the row backwards, so that the lists run forwards.
        private void listPairs(int row, int firstCol, int firstInner, int endInner) {
            double threshold = product.threshold(row);
            int diagonal = grades.diagonal()[row];
            long cols = b.colArray();
            long norms = b.normArray();
            long pair = pairs;
            for (int ofA = a.end(row) - 1; ofA >= a.start(row); ofA--) {
                int k = Host.getInt(a.colArray(), ofA);
                if (k < firstInner || k >= endInner) {
                    continue;
                }
                double norm = Host.getDouble(a.normArray(), ofA);
                boolean inRange = norm >= scales.leastOfA();
                long depth = b.shape().rowSizes()[k];
                long copy = Host.getLong(copies, ofA);
                for (int ofB = stripEnd[k] - 1, col;
                        ofB >= stripStart[k] && (col = Host.getInt(cols, ofB)) >= firstCol;
                        ofB--) {
                    double size = norm * Host.getDouble(norms, ofB);
                    if (size < threshold && col != diagonal) {
                        continue;
                    }
                    if (inRange && size < (col == diagonal ? grades.wideOnDiagonal() : grades.wideFrom())) {
                        push(narrowHeads, col, pair, copy, planes * depth, packed + Host.getLong(packedOffsets, ofB));
                    } else {
                        push(
                                wideHeads,
                                col,
                                pair,
                                Host.getLong(a.addressArray(), ofA),
                                depth,
                                Host.getLong(b.addressArray(), ofB));
                    }
                    pair += Pair.BYTES;
                }
            }
        }

        private static void push(long heads, int col, long pair, long ofA, long depth, long ofB) {
            Pair.set(pair, ofA, depth, ofB, Host.getLong(heads, col));
            Host.setLong(heads, col, pair);
        }

        /// Returns how many numbers the block has.
        private int multiplyBlock(int row, int col, long c, boolean fresh) {
            int height = a.shape().rowSizes()[row];
            int width = b.shape().colSizes()[col];
            int length = planes * height * width;
            long narrow = Host.getLong(narrowHeads, col);
            if (narrow != 0) {
                floatTiles.of(height, planes * width).multiply(narrow, sums, true);
            }
            if (narrow != 0 && fresh) {
                StoredBlocks.LOOPS.scale(Encoding.DOUBLE, c, scales.ofSum(), Encoding.FLOAT, sums, length);
            } else if (narrow != 0) {
                StoredBlocks.LOOPS.add(
                        Encoding.DOUBLE, c, scales.ofSum(), Encoding.FLOAT, sums, 1, Encoding.DOUBLE, c, length);
            } else if (fresh) {
                Host.zero(c, (long) Double.BYTES * length);
            }
            for (long pair = Host.getLong(wideHeads, col), next; pair != 0; pair = next) {
                next = Host.getLong(pair, Pair.NEXT);
                int depth = (int) Host.getLong(pair, Pair.DEPTH);
                values.packLeft(Encoding.DOUBLE, left, 1, Host.getLong(pair, Pair.A), height, depth);
                values.packRight(Encoding.DOUBLE, right, product.alpha(), Host.getLong(pair, Pair.B), depth, width);
                Pair.set(pair, left, (long) planes * depth, right, 0);
                doubleTiles.of(height, planes * width).multiply(pair, c, false);
            }
            return length;
        }
    }

    @Override
    public void close() {
        ofRows.close();
        workspace.close();
    }
}
