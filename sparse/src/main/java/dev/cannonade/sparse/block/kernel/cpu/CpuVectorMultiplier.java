package dev.cannonade.sparse.block.kernel.cpu;

import dev.cannonade.core.device.Workers;
import dev.cannonade.core.device.cpu.CpuDevice;
import dev.cannonade.core.memory.Buffer;
import dev.cannonade.core.memory.Host;
import dev.cannonade.sparse.block.kernel.VectorMultiplier;
import dev.cannonade.sparse.block.kernel.VectorProduct;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.NarrowBlock;
import java.util.stream.IntStream;

/// Multiplies blocks with vectors in the register tiles of the block product. Threads share out the block rows.
///
/// Vectors that lie row by row are in the form of a packed B, and a block row of the result is a block of C. So a
/// block is read where it lies, and once for all vectors. Only one that is transposed, narrow, or of floats beside
/// vectors of doubles is first packed into the first-level cache. Each element is summed in the order of the inner
/// index.
///
/// One vector does too little work to hide the packing and its cache misses. So where the order is free,
/// [BlockLoops#gemv] takes those blocks instead.
final class CpuVectorMultiplier implements VectorMultiplier {
    private static final int PAIRS = 64;
    private static final long PACKED_BYTES = 16L << 10;

    /// A transposed block is packed at least a cache line of each column at a time.
    private static final int LEAST_DEPTH = 16;

    /// Fewer multiply-adds take less time than waking the other threads.
    private static final double THREADED_WORK = 1 << 16;

    /// The elements of a block that vectors do not transpose faster.
    private static final int SMALL_BLOCK = 64;

    private static final int LINE_BYTES = 64;
    private static final long BLOCKS_AHEAD = 2;

    private final Workers workers;
    private final Tiling tiling;
    private final VectorProduct product;
    private final Blocks a;
    private final long cols;
    private final long addresses;
    private final int[] depths;
    private final long rowOffsets;
    private final long colOffsets;
    private final long rowBytes;
    private final StoredBlocks stored;
    private final boolean singleBlocks;
    private final boolean single;

    /// Scalar code multiplies a small transposed block with one vector in less time than packing it takes.
    private final boolean scalar;

    private final boolean gemv;
    private final boolean packs;

    /// Each worker has its pairs, then its packed blocks, then the sums of one block row.
    private final long workerBytes;

    private final long packedBytes;
    private final Buffer workspace;

    CpuVectorMultiplier(CpuDevice device, Tiling tiling, VectorProduct product) {
        this.tiling = tiling;
        this.product = product;
        workers = device.workers();
        a = product.a();
        cols = a.colArray();
        addresses = a.addressArray();
        depths = a.shape().colSizes();
        rowOffsets = a.offsets().rowArray();
        colOffsets = a.offsets().colArray();
        rowBytes = product.rowBytes();
        singleBlocks = a.shape().type().isSingle();
        single = product.numbers().isSingle();
        stored = new StoredBlocks(a.shape().type());
        boolean small = StoredBlocks.LOOPS instanceof ScalarLoops || a.elements() < (long) SMALL_BLOCK * a.count();
        scalar = product.transposed() && !single && product.width() == 1 && small && !a.isGraded();
        boolean unfit = !scalar && (product.transposed() || singleBlocks != single || a.isGraded());
        gemv = unfit && product.anyOrder() && !single && product.width() == 1;
        packs = unfit && !gemv;
        long tallest = IntStream.of(a.shape().rowSizes()).max().orElse(0);
        packedBytes = packs ? Math.max(PACKED_BYTES, Elements.bytes(single, LEAST_DEPTH * tallest)) : 0;
        workerBytes = Math.ceilDiv(PAIRS * Pair.BYTES + packedBytes + tallest * rowBytes, LINE_BYTES) * LINE_BYTES;
        workspace = device.memory().allocate(workerBytes * (isThreaded() ? workers.count() : 1));
    }

    private boolean isThreaded() {
        return (double) a.elements() * product.width() >= THREADED_WORK;
    }

    @Override
    public void run(int plane, long x, long y) {
        Workers.Body body = (worker, first, end) -> {
            RowSums sums = new RowSums(workspace.address() + worker * workerBytes);
            for (int row = first; row < end; row++) {
                sums.multiply(row, plane, x, y + Host.getInt(rowOffsets, row) * rowBytes);
            }
        };
        if (isThreaded()) {
            workers.forEach(a.shape().rows(), body);
        } else {
            body.run(0, 0, a.shape().rows());
        }
    }

    /// One worker's way through a block row: it lists block products until the list or the room for packing is
    /// full, and then has the tiles add them.
    private final class RowSums {
        private final long pairs;
        private final long packed;
        private int listed;
        private long packedEnd;
        private int height;
        private long sums;
        private boolean fresh;

        RowSums(long memory) {
            pairs = memory;
            packed = memory + PAIRS * Pair.BYTES;
            packedEnd = packed;
        }

        void multiply(int row, int plane, long x, long y) {
            height = a.shape().rowSizes()[row];
            int end = a.end(row);
            boolean tiled = !scalar && !gemv && a.start(row) < end;
            if (!tiled) {
                Host.zero(y, height * rowBytes);
            }
            sums = tiled && product.width() > 1 ? packed + packedBytes : y;
            fresh = true;
            for (int block = a.start(row), fetched = block; block < end; block++) {
                if (!gemv && block == fetched && product.transposed()) {
                    fetched = fetch(block, end, plane);
                }
                int col = Host.getInt(cols, block);
                int depth = depths[col];
                long values = values(block, depth, plane);
                long factors = x + Host.getInt(colOffsets, col) * rowBytes;
                if (gemv) {
                    gemv(block, values, depth, factors, y);
                } else if (scalar) {
                    TransposedBlocks.multiply(singleBlocks, values, height, depth, factors, y);
                } else if (packs) {
                    listPacked(Host.getLong(addresses, block), values, depth, factors);
                } else {
                    list(values, depth, factors);
                }
            }
            flush();
            if (sums != y) {
                StoredBlocks.LOOPS.transpose(
                        Encoding.of(single), y, product.width(), 1, Encoding.of(single), sums, height, product.width());
            }
        }

        private void gemv(int block, long values, int depth, long x, long y) {
            long own = Host.getLong(addresses, block);
            long later = Host.getLong(addresses, Math.min(block + BLOCKS_AHEAD, a.count() - 1L));
            boolean transposed = product.transposed();
            StoredBlocks.LOOPS.gemv(
                    transposed,
                    y,
                    StoredBlocks.step(own),
                    stored.encoding(own),
                    values,
                    transposed ? depth : height,
                    transposed ? height : depth,
                    x,
                    NarrowBlock.start(later));
        }

        private long values(int block, int depth, int plane) {
            return stored.number(Host.getLong(addresses, block), (long) plane * height * depth);
        }

        /// Reads a number in each cache line of some blocks, and returns the block after them. The blocks of a
        /// column lie far apart; in this loop their cache misses overlap, where packing would wait for each in
        /// turn.
        private int fetch(int first, int end, int plane) {
            int block = first;
            int sum = 0;
            for (long room = PACKED_BYTES; block < end && room > 0; block++) {
                int depth = depths[Host.getInt(cols, block)];
                long values = values(block, depth, plane);
                long bytes = Math.min(
                        PACKED_BYTES, (long) stored.encoding(Host.getLong(addresses, block)).bytes * height * depth);
                for (long at = values + bytes - Integer.BYTES; at > values; at -= LINE_BYTES) {
                    sum += Host.getInt(at, 0);
                }
                sum += Host.getInt(values, 0);
                room -= bytes;
            }
            // Without the store, the JIT would drop the loop.
            Host.setInt(pairs, 2L * Pair.LATER_A, sum);
            return block;
        }

        private void listPacked(long block, long values, int depth, long factors) {
            Encoding in = stored.encoding(block);
            Encoding out = Encoding.of(single);
            double step = StoredBlocks.step(block);
            long columnBytes = Elements.bytes(single, height);
            int most = depth * columnBytes <= packedBytes ? depth : (int) (packedBytes / columnBytes);
            for (int first = 0; first < depth; first += most) {
                int count = Math.min(most, depth - first);
                if (packedEnd + count * columnBytes > packed + packedBytes) {
                    flush();
                }
                long to = packedEnd;
                if (product.transposed()) {
                    StoredBlocks.LOOPS.transpose(
                            out, to, height, step, in, values + (long) in.bytes * first, depth, count, height);
                } else {
                    StoredBlocks.LOOPS.scale(
                            out, to, step, in, values + (long) in.bytes * first * height, count * height);
                }
                packedEnd += count * columnBytes;
                list(to, count, factors + first * rowBytes);
            }
        }

        private void list(long values, int depth, long factors) {
            long pair = pairs + (long) listed++ * Pair.BYTES;
            Pair.set(pair, values, depth, factors, pair + Pair.BYTES);
            if (listed == PAIRS) {
                flush();
            }
        }

        private void flush() {
            if (listed > 0) {
                Host.setLong(pairs + (listed - 1L) * Pair.BYTES, Pair.NEXT, 0);
                tiling.of(height, product.width()).multiply(pairs, sums, fresh);
                fresh = false;
            }
            listed = 0;
            packedEnd = packed;
        }
    }

    @Override
    public void close() {
        workspace.close();
    }
}
