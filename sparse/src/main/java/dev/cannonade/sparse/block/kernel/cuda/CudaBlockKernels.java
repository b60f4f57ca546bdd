package dev.cannonade.sparse.block.kernel.cuda;

import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.core.device.cuda.KernelSource;
import dev.cannonade.core.memory.Buffer;
import dev.cannonade.sparse.block.kernel.BlockKernels;
import dev.cannonade.sparse.block.kernel.BlockPattern;
import dev.cannonade.sparse.block.kernel.Moves;
import dev.cannonade.sparse.block.kernel.Multiplier;
import dev.cannonade.sparse.block.kernel.Product;
import dev.cannonade.sparse.block.kernel.RowCounts;
import dev.cannonade.sparse.block.storage.Blocks;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/// The block kernels on a GPU. Only a few numbers for each block row ever come back to the host.
public final class CudaBlockKernels implements BlockKernels {
    /// `THREADS` of `blocks.cuh`.
    private static final int THREADS = 256;

    private static final int WARPS = THREADS / 32;

    /// The symbolic kernel clears its bitmap once, so each thread block stays to do many rows.
    private static final int SYMBOLIC_BLOCKS_PER_MULTIPROCESSOR = 6;

    private static final KernelSource ELEMENTS = source("elements.cu");
    private static final KernelSource SYMBOLIC = source("symbolic.cu");

    private final CudaDevice device;
    private final int multiprocessors;

    /// Makes the kernels of `device`. Each is compiled when it is first needed.
    public CudaBlockKernels(CudaDevice device) {
        this.device = device;
        multiprocessors = device.multiprocessors();
    }

    static KernelSource source(String name) {
        return KernelSource.read(file -> CudaBlockKernels.class.getResourceAsStream(file), name, "blocks.cuh");
    }

    @Override
    public RowCounts count(BlockPattern pattern) {
        int length = RowCounts.FIELDS * (pattern.endRow() - pattern.firstRow());
        try (Buffer counts = device.memory().allocate(8L * length)) {
            symbolic("count_rows", pattern, null, pattern.firstRow(), pattern.endRow(), counts);
            return new RowCounts(pattern.firstRow(), device.downloadLongs(counts.address(), length));
        }
    }

    @Override
    public void place(BlockPattern pattern, Blocks c, long[] rowAddresses) {
        try (Buffer addresses = device.upload(MemorySegment.ofArray(rowAddresses))) {
            symbolic("place_rows", pattern, c, c.firstRow(), c.endRow(), addresses);
        }
    }

    private void symbolic(
            String kernel, BlockPattern pattern, @Nullable Blocks c, int firstRow, int endRow, Buffer perRow) {
        Product product = pattern.product();
        List<Blocks> seeds = pattern.seeds();
        Blocks rows = product != null ? product.a() : seeds.isEmpty() ? null : seeds.getFirst();
        Blocks cols = product != null ? product.b() : rows;
        if (rows == null || cols == null) {
            device.compute().zero(perRow.address(), perRow.bytes());
            return;
        }
        Fields fields = new Fields()
                .add(product == null ? null : product.a())
                .add(product == null ? null : product.b())
                .add(seeds.isEmpty() ? null : seeds.getFirst())
                .add(seeds.size() < 2 ? null : seeds.get(1))
                .add(c)
                .addReal(product == null ? 0 : product.tolerance())
                .addReal(pattern.floor())
                .add(
                        rows.rowSizeArray(),
                        cols.colSizeArray(),
                        pattern.shape().cols(),
                        firstRow,
                        endRow,
                        perRow.address());
        int blocks = Math.min(endRow - firstRow, SYMBOLIC_BLOCKS_PER_MULTIPROCESSOR * multiprocessors);
        device.load(SYMBOLIC, List.of()).launch(device.compute(), kernel, blocks, THREADS, fields.toArray());
    }

    @Override
    public Multiplier prepare(Product product, int[] sliceStarts, long flops) {
        return new CudaMultiplier(device, product, sliceStarts, flops);
    }

    @Override
    public void combine(Blocks c, double alpha, Blocks x, double beta, Blocks y) {
        launch(
                "combine",
                Math.ceilDiv(c.count(), WARPS),
                new Fields().add(c).add(x).add(y).addReal(alpha).addReal(beta));
    }

    @Override
    public void norms(Blocks x, long norms) {
        launch(
                "block_norms",
                Math.ceilDiv(x.count(), WARPS),
                new Fields().add(x).add(norms));
    }

    @Override
    public double[] rowDots(Blocks x, Blocks y) {
        return byBlockRow("row_dots", x, y);
    }

    @Override
    public double[] rowMaxima(Blocks x) {
        return byBlockRow("row_maxima", x, x);
    }

    private double[] byBlockRow(String kernel, Blocks x, Blocks y) {
        int rows = x.shape().rows();
        try (Buffer out = device.memory().allocate(8L * rows)) {
            launch(kernel, rows, new Fields().add(x).add(y).add(out.address()));
            return device.downloadDoubles(out.address(), rows);
        }
    }

    @Override
    public double[] absoluteRowSums(Blocks x) {
        return byElementRow("absolute_row_sums", x, new int[0]);
    }

    @Override
    public double[] diagonal(Blocks x, int[] diagonalColumns) {
        return byElementRow("diagonal", x, diagonalColumns);
    }

    private double[] byElementRow(String kernel, Blocks x, int[] diagonalColumns) {
        int[] offsets = x.shape().rowOffsets();
        int length = offsets[x.shape().rows()];
        try (Buffer out = device.memory().allocate(8L * length);
                Buffer rowOffsets = device.upload(MemorySegment.ofArray(offsets));
                Buffer columns = device.upload(MemorySegment.ofArray(diagonalColumns))) {
            launch(
                    kernel,
                    x.shape().rows(),
                    new Fields().add(x).add(rowOffsets.address(), columns.address(), out.address()));
            return device.downloadDoubles(out.address(), length);
        }
    }

    @Override
    public void move(Moves.Kind kind, long moves, int count) {
        launch(
                kind.name().toLowerCase(Locale.ROOT) + "_blocks",
                Math.ceilDiv(count, WARPS),
                new Fields().add(moves, count));
    }

    private void launch(String kernel, long blocks, Fields fields) {
        device.load(ELEMENTS, List.of()).launch(device.compute(), kernel, blocks, THREADS, fields.toArray());
    }
}
