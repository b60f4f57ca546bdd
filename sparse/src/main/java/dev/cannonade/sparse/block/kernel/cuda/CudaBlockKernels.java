package dev.cannonade.sparse.block.kernel.cuda;

import dev.cannonade.core.Complex;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.core.device.cuda.CudaModule;
import dev.cannonade.core.device.cuda.KernelSource;
import dev.cannonade.core.memory.Buffer;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.sparse.block.kernel.BlockCopies;
import dev.cannonade.sparse.block.kernel.BlockKernels;
import dev.cannonade.sparse.block.kernel.BlockPattern;
import dev.cannonade.sparse.block.kernel.ElementWindow;
import dev.cannonade.sparse.block.kernel.Elementwise;
import dev.cannonade.sparse.block.kernel.LocalProduct;
import dev.cannonade.sparse.block.kernel.Mask;
import dev.cannonade.sparse.block.kernel.Multiplier;
import dev.cannonade.sparse.block.kernel.RowCounts;
import dev.cannonade.sparse.block.kernel.RowSum;
import dev.cannonade.sparse.block.kernel.VectorMultiplier;
import dev.cannonade.sparse.block.kernel.VectorProduct;
import dev.cannonade.sparse.block.storage.Blocks;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The block kernels on a GPU. Only a few numbers for each block row ever come back to the host.
public final class CudaBlockKernels implements BlockKernels {
    /// `THREADS` of `blocks.cuh`.
    static final int THREADS = 256;

    static final int WARPS = THREADS / 32;

    /// The symbolic kernel clears its bitmap once, so each thread block stays to do many rows.
    private static final int SYMBOLIC_BLOCKS_PER_MULTIPROCESSOR = 6;

    private static final KernelSource ELEMENTS = source("elements.cu", "warps.cuh", "narrow_blocks.cuh");
    private static final KernelSource SYMBOLIC = source("symbolic.cu", "narrow_blocks.cuh", "norm_table.cuh");

    private final CudaDevice device;
    private final int multiprocessors;

    /// Makes the kernels of `device`. Each is compiled when it is first needed.
    public CudaBlockKernels(CudaDevice device) {
        this.device = device;
        multiprocessors = device.multiprocessors();
    }

    static KernelSource source(String name, String... moreHeaders) {
        return KernelSource.read(
                file -> CudaBlockKernels.class.getResourceAsStream(file),
                name,
                Stream.concat(Stream.of("blocks.cuh"), Stream.of(moreHeaders)).toArray(String[]::new));
    }

    /// The macros of `blocks.cuh` for a type.
    static List<String> macros(ElementType type) {
        return List.of("REAL=" + (type.isSingle() ? "float" : "double"), "PLANES=" + type.parts());
    }

    @Override
    public RowCounts count(BlockPattern pattern) {
        int length = RowCounts.FIELDS * (pattern.endRow() - pattern.firstRow());
        try (Buffer counts = device.memory().allocate(8L * length)) {
            symbolic("count", pattern, null, pattern.firstRow(), pattern.endRow(), counts);
            return new RowCounts(pattern.firstRow(), device.downloadLongs(counts.address(), length));
        }
    }

    @Override
    public void place(BlockPattern pattern, Blocks c, long[] rowAddresses) {
        try (Buffer addresses = device.upload(MemorySegment.ofArray(rowAddresses))) {
            symbolic("place", pattern, c, c.firstRow(), c.endRow(), addresses);
        }
    }

    private void symbolic(
            String step, BlockPattern pattern, @Nullable Blocks c, int firstRow, int endRow, Buffer perRow) {
        LocalProduct product = pattern.product();
        List<Blocks> seeds = pattern.seeds();
        Blocks rows = product != null ? product.a() : seeds.isEmpty() ? null : seeds.getFirst();
        Blocks cols = product != null ? product.b() : rows;
        if (rows == null || cols == null) {
            device.compute().zero(perRow.address(), perRow.bytes());
            return;
        }
        Mask mask = pattern.mask();
        boolean graded = product != null && product.grades() != null;
        try (Scope lists = new Scope()) {
            KernelArguments fields = new KernelArguments()
                    .add(product == null ? null : product.a())
                    .add(product == null ? null : product.b())
                    .add(seeds.isEmpty() ? null : seeds.getFirst())
                    .add(seeds.size() < 2 ? null : seeds.get(1))
                    .add(c)
                    .add(mask == null ? null : mask.within())
                    .add(
                            mask == null ? 0 : upload(lists, mask.firstCols()),
                            mask == null ? 0 : upload(lists, mask.endCols()),
                            pattern.shape().type().bytes())
                    .addReal(product == null ? 0 : product.tolerance())
                    .addReal(pattern.floor())
                    .add(NormTable.grades(device, lists, product))
                    .add(pattern.narrows() ? 1 : 0)
                    .addReal(pattern.grading().rounding())
                    .add(
                            rows.rowSizeArray(),
                            cols.colSizeArray(),
                            graded ? HalfCells.commonSize(pattern.shape().colSizes()) : 0,
                            pattern.shape().cols(),
                            firstRow,
                            endRow,
                            perRow.address());
            int blocks = Math.min(endRow - firstRow, SYMBOLIC_BLOCKS_PER_MULTIPROCESSOR * multiprocessors);
            symbolic(device)
                    .launch(
                            device.compute(),
                            step + (graded ? "_graded_rows" : "_rows"),
                            blocks,
                            THREADS,
                            fields.toArray());
        }
    }

    static CudaModule symbolic(CudaDevice device) {
        return device.load(SYMBOLIC, macros(ElementType.DOUBLE));
    }

    @Override
    public int passesWorthMaking(RowCounts counts) {
        return Integer.MAX_VALUE;
    }

    @Override
    public Multiplier prepare(LocalProduct product, int[] stageStarts, long flops) {
        return Multipliers.choose(device, product, stageStarts, flops);
    }

    @Override
    public Multiplier prepareGraded(LocalProduct product, int[] stageStarts, RowCounts counts) {
        return new HalfMultiplier(device, product, stageStarts, counts);
    }

    @Override
    public boolean gainsByGrades(LocalProduct product, RowCounts counts) {
        return HalfMultiplier.suits(device, product, counts);
    }

    @Override
    public double narrowReach() {
        return HalfMultiplier.REACH;
    }

    @Override
    public VectorMultiplier prepare(VectorProduct product) {
        return GradedVectorMultiplier.suits(product)
                ? new GradedVectorMultiplier(device, product)
                : new CudaVectorMultiplier(device, product);
    }

    /// `element` of `blocks.cuh`.
    @Override
    public int position(int row, int col, int rows, int cols) {
        int strip = col & ~3;
        return strip * rows + row * Math.min(4, cols - strip) + (col & 3);
    }

    @Override
    public void shiftDiagonal(Blocks c, Blocks diagonal, Complex value) {
        byBlock(
                "shift_diagonal",
                diagonal,
                new KernelArguments().add(c).add(diagonal).add(value));
    }

    @Override
    public void combine(Blocks c, double alpha, Blocks x, double beta, Blocks y) {
        byBlock(
                c.isGraded() || x.isGraded() || y.isGraded() ? "combine_graded" : "combine",
                c,
                new KernelArguments().add(c).add(x).add(y).addReal(alpha).addReal(beta));
    }

    @Override
    public void map(Blocks c, Elementwise formula, Blocks x, Blocks y, int[] rowOffsets, int[] colOffsets) {
        try (Scope lists = new Scope()) {
            ElementWindow window = formula.window();
            byBlock(
                    "map",
                    c,
                    new KernelArguments()
                            .add(c)
                            .add(x)
                            .add(y)
                            .add(formula.kind())
                            .add(formula.alpha())
                            .add(formula.beta())
                            .add(window.firstRow(), window.endRow(), window.firstCol(), window.endCol())
                            .add(
                                    upload(lists, rowOffsets),
                                    upload(lists, colOffsets),
                                    upload(lists, formula.rowValues()),
                                    upload(lists, formula.colValues())));
        }
    }

    @Override
    public void norms(Blocks x, long norms) {
        byBlock("block_norms", x, new KernelArguments().add(x).add(norms));
    }

    @Override
    public double[] rowDots(Blocks x, int xPlane, Blocks y, int yPlane, int[] diagonalColumns, int weight) {
        try (Scope lists = new Scope()) {
            return byRow(
                    "row_dots",
                    x,
                    x.shape().rows(),
                    new KernelArguments().add(x).add(y).add(xPlane, yPlane, upload(lists, diagonalColumns), weight));
        }
    }

    @Override
    public double[] rowMaxima(Blocks x) {
        return byRow("row_maxima", x, x.shape().rows(), new KernelArguments().add(x));
    }

    @Override
    public double[] rowSums(Blocks x, RowSum kind, int[] rowOffsets, int[] colOffsets, double[] vector) {
        int[] local = x.shape().rowOffsets();
        try (Scope lists = new Scope()) {
            return byRow(
                    "row_sums",
                    x,
                    Math.multiplyExact(2, local[x.shape().rows()]),
                    new KernelArguments()
                            .add(x)
                            .add(kind)
                            .add(
                                    upload(lists, local),
                                    upload(lists, rowOffsets),
                                    upload(lists, colOffsets),
                                    upload(lists, vector)));
        }
    }

    @Override
    public int[] countColumns(Blocks x) {
        try (Buffer counts = countColumns(x, null)) {
            return device.downloadInts(counts.address(), x.shape().cols());
        }
    }

    @Override
    public void listColumns(Blocks x, Blocks turned) {
        countColumns(x, turned).close();
    }

    private Buffer countColumns(Blocks x, @Nullable Blocks turned) {
        Buffer counts =
                device.memory().allocate((long) Integer.BYTES * x.shape().cols());
        device.compute().zero(counts.address(), counts.bytes());
        launch(
                "list_columns",
                x.shape().type(),
                x.shape().rows(),
                new KernelArguments().add(x).add(turned).add(counts.address()));
        return counts;
    }

    @Override
    public void link(Blocks turned, Blocks x) {
        launch(
                "link_columns",
                x.shape().type(),
                Math.ceilDiv(turned.count(), THREADS),
                new KernelArguments().add(turned).add(x));
    }

    @Override
    public void transpose(Blocks c, Blocks x) {
        byBlock("transpose", c, new KernelArguments().add(c).add(x));
    }

    @Override
    public void scatter(Blocks c, Blocks x, boolean turned) {
        byBlock("scatter", x, new KernelArguments().add(c).add(x).add(turned ? 1 : 0));
    }

    @Override
    public void joinRows(Blocks both, Blocks left, long leftTags, Blocks right) {
        launch(
                "join_rows",
                both.shape().type(),
                both.shape().rows(),
                new KernelArguments().add(both).add(left).add(right).add(leftTags));
    }

    @Override
    public void move(BlockCopies.Kind kind, ElementType type, long moves, int count) {
        launch(
                kind.name().toLowerCase(Locale.ROOT) + "_blocks",
                type,
                Math.ceilDiv(count, WARPS),
                new KernelArguments().add(moves, count));
    }

    private long upload(Scope scope, int[] values) {
        return scope.own(device.upload(MemorySegment.ofArray(values))).address();
    }

    private long upload(Scope scope, double[] values) {
        return scope.own(device.upload(MemorySegment.ofArray(values))).address();
    }

    /// Launches a warp for each block.
    private void byBlock(String kernel, Blocks blocks, KernelArguments fields) {
        launch(kernel, blocks.shape().type(), Math.ceilDiv(blocks.count(), WARPS), fields);
    }

    /// Launches a thread block for each block row, and returns the doubles that they write to the last field.
    private double[] byRow(String kernel, Blocks blocks, int results, KernelArguments fields) {
        try (Buffer out = device.memory().allocate((long) Double.BYTES * results)) {
            launch(kernel, blocks.shape().type(), blocks.shape().rows(), fields.add(out.address()));
            return device.downloadDoubles(out.address(), results);
        }
    }

    private void launch(String kernel, ElementType type, long blocks, KernelArguments fields) {
        device.load(ELEMENTS, macros(type)).launch(device.compute(), kernel, blocks, THREADS, fields.toArray());
    }
}
