package dev.cannonade.sparse.block.kernel.cuda;

import static dev.cannonade.sparse.block.kernel.cuda.DensePanels.tiles;

import dev.cannonade.core.ElementType;
import dev.cannonade.core.MemoryBudgetException;
import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.core.device.cuda.CudaModule;
import dev.cannonade.core.device.cuda.KernelSource;
import dev.cannonade.core.memory.Buffer;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.core.settings.Settings;
import dev.cannonade.core.settings.Spelling;
import dev.cannonade.sparse.block.kernel.LocalProduct;
import dev.cannonade.sparse.block.kernel.Multiplier;
import dev.cannonade.sparse.block.storage.Blocks;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;

/// The numeric step of a nearly full product, by `multiply_dense.cu`.
///
/// It gives the bits of the [BlockMultiplier] that it stands in for. So it hands back to that one whatever does not
/// suit it: a filter that may skip a product, NaN or an infinity that would meet an absent block, a C with too few
/// blocks in its tiles, and any product for whose panels the budget has no room.
final class DenseMultiplier implements Multiplier {
    private static final KernelSource SOURCE =
            CudaBlockKernels.source("multiply_dense.cu", "warps.cuh", "bulk_copy.cuh");

    /// `STAGES` chunks of each operand.
    private static final int SHARED_BYTES = 6 * 2 * DensePanels.SIDE * DensePanels.DEPTH * Double.BYTES;

    /// The longs of the kernel's `Findings`.
    private static final int FINDINGS = 4;

    /// A tile takes as long to start and to store as this much of the inner index.
    private static final double STORE_DEPTH = 150;

    /// Packing a panel takes as long as multiplying it by this many lines.
    private static final double PACK_LINES = 200;

    /// On nearly full matrices, the block kernels have this share of the dense kernel's rate for each row of a
    /// block, between two limits.
    private static final double RATE_PER_ROW = 0.028;

    private static final double LOWEST_RATE = 0.14;
    private static final double HIGHEST_RATE = 0.8;

    private final CudaDevice device;
    private final LocalProduct product;
    private final BlockMultiplier blocks;
    private final DensePanels panels;
    private final CudaModule module;
    private final Axis rows;
    private final Axis inner;
    private final Axis cols;
    private final Buffer packed;
    private final Buffer findings;
    private final Scope workspace;

    /// One dimension: where its blocks start, and on the device each element's block and place in that.
    private record Axis(int[] offsets, long places) {
        static Axis of(CudaDevice device, Scope scope, int[] offsets) {
            int[] places = new int[2 * offsets[offsets.length - 1]];
            for (int block = 0, at = 0; at < places.length; block++) {
                for (int place = 0; place < offsets[block + 1] - offsets[block]; place++) {
                    places[at++] = block;
                    places[at++] = place;
                }
            }
            return new Axis(
                    offsets,
                    scope.own(device.upload(MemorySegment.ofArray(places))).address());
        }

        /// The elements of the blocks `first` to `end - 1`.
        Range range(int first, int end) {
            return new Range(places, offsets[end]).part(offsets[first], Integer.MAX_VALUE);
        }
    }

    /// A `Range` of the kernel.
    private record Range(long places, int count) {
        Range part(int first, int most) {
            return new Range(places + 2L * Integer.BYTES * first, Math.min(most, count - first));
        }
    }

    private DenseMultiplier(CudaDevice device, LocalProduct product, BlockMultiplier blocks, DensePanels panels) {
        this.device = device;
        this.product = product;
        this.blocks = blocks;
        this.panels = panels;
        module = device.load(SOURCE, macros(product.a().shape().type()));
        try (Scope scope = new Scope()) {
            rows = Axis.of(device, scope, product.a().shape().rowOffsets());
            inner = Axis.of(device, scope, product.b().shape().rowOffsets());
            cols = Axis.of(device, scope, product.b().shape().transposed().rowOffsets());
            packed = scope.own(device.memory().allocate(panels.bytes()));
            findings = scope.own(device.memory().allocate((long) Long.BYTES * FINDINGS));
            workspace = scope.move();
        }
    }

    static List<String> macros(ElementType type) {
        return CudaBlockKernels.macros(type);
    }

    /// A multiplier that takes over `blocks`, or that one itself if the product is too sparse or the budget short.
    static Multiplier orElse(CudaDevice device, LocalProduct product, int stages, BlockMultiplier blocks) {
        if (product.a().shape().type().isComplex()
                || !Double.isFinite(product.alpha())
                || !(fullness(product.a()) * fullness(product.b()) >= LOWEST_RATE)) {
            return blocks;
        }
        int[] offsets = product.b().shape().rowOffsets();
        int deepest = 0;
        for (int stage = 0; stage < stages; stage++) {
            CachePasses passes = blocks.passes(stage);
            for (int pass = 0; pass < passes.count(); pass++) {
                if (passes.start(pass + 1) - passes.start(pass) > blocks.longestSum()) {
                    return blocks;
                }
                deepest = Math.max(deepest, offsets[passes.start(pass + 1)] - offsets[passes.start(pass)]);
            }
        }
        int height = length(product.a().shape().rowSizes());
        int width = length(product.b().shape().colSizes());
        // C is still to be reserved, with its index, and so is a filtered copy.
        double result = (double) height * width * product.a().shape().type().bytes()
                + 20.0 * product.a().shape().rows() * product.b().shape().cols();
        long room = (long) (device.memory().availableBytes() - (product.eps() > 0 ? 3 : 1.5) * result) / 2;
        Optional<DensePanels> panels =
                DensePanels.of(height, width, deepest, room).filter(sizes -> gains(device, product, sizes, height, 1));
        try {
            return panels.isPresent() ? new DenseMultiplier(device, product, blocks, panels.get()) : blocks;
        } catch (MemoryBudgetException _) {
            return blocks;
        }
    }

    /// The values of the setting `dense-products`.
    enum Use {
        NEVER,
        WHERE_FASTER,
        ALWAYS
    }

    static Use use() {
        return Settings.get("dense-products", text -> Spelling.parseChoice(Use.class, text))
                .orElse(Use.WHERE_FASTER);
    }

    private static int length(int[] sizes) {
        int length = 0;
        for (int size : sizes) {
            length += size;
        }
        return length;
    }

    private static double fullness(Blocks x) {
        return x.elements()
                / ((double) length(x.shape().rowSizes()) * length(x.shape().colSizes()));
    }

    /// Whether this is the faster way for `height` rows of C, whose blocks fill this share of the tiles in use.
    private static boolean gains(
            CudaDevice device, LocalProduct product, DensePanels panels, int height, double filled) {
        if (use() == Use.ALWAYS) {
            return true;
        }
        int down = Math.min(height, panels.height());
        double waves = (double) tiles(down) * tiles(panels.width()) / device.multiprocessors();
        double time = Math.ceil(waves) / waves * (1 + STORE_DEPTH / panels.depth())
                + PACK_LINES / height
                + PACK_LINES / panels.width();
        Dimensions d = Dimensions.of(product);
        double size = 2 / (1 / d.m().mean() + 1 / d.n().mean());
        return fullness(product.a()) * fullness(product.b()) * filled / time
                > Math.clamp(RATE_PER_ROW * size, LOWEST_RATE, HIGHEST_RATE);
    }

    @Override
    public void run(Blocks c, int stage, boolean fresh) {
        CachePasses passes = blocks.passes(stage);
        if (c.count() == 0 || passes.first() == passes.end() || !suits(c, passes)) {
            blocks.run(c, stage, fresh);
            return;
        }
        Range down = rows.range(c.firstRow(), c.endRow());
        Range across = cols.range(0, c.shape().cols());
        long packedB = packed.address() + panels.bytesOfA();
        for (int pass = 0; pass < passes.count(); pass++) {
            Range depth = inner.range(passes.start(pass), passes.start(pass + 1));
            for (int left = 0; left < across.count(); left += panels.width()) {
                Range panelOfB = across.part(left, panels.width());
                pack("pack_b", product.b(), panelOfB, depth, packedB);
                for (int top = 0; top < down.count(); top += panels.height()) {
                    Range panelOfA = down.part(top, panels.height());
                    pack("pack_a", product.a(), panelOfA, depth, packed.address());
                    module.launchWithSharedMemory(
                            device.compute(),
                            "multiply",
                            tiles(panelOfA.count()) * tiles(panelOfB.count()),
                            CudaBlockKernels.THREADS,
                            SHARED_BYTES,
                            window(c, panelOfA, panelOfB)
                                    .add(packed.address(), packedB, steps(depth), fresh && pass == 0 ? 1 : 0)
                                    .addReal(product.alpha())
                                    .toArray());
                }
            }
        }
    }

    private boolean suits(Blocks c, CachePasses passes) {
        Blocks a = product.a();
        Blocks b = product.b();
        Range down = rows.range(c.firstRow(), c.endRow());
        Range across = cols.range(0, c.shape().cols());
        device.compute().zero(findings.address(), findings.bytes());
        launch(
                "count_tiles",
                tiles(down.count()) * tiles(across.count()),
                window(c, down, across).add(findings.address()));
        if (product.eps() > 0 || fullness(b) < 1) {
            inspect(a, 0, c.firstRow(), c.endRow(), passes.first(), passes.end());
        }
        if (product.eps() > 0 || fullness(a) < 1) {
            inspect(b, 1, passes.first(), passes.end(), 0, b.shape().cols());
        }
        long[] found = device.downloadLongs(findings.address(), FINDINGS);
        double smallest = Double.longBitsToDouble(~found[2]) * Double.longBitsToDouble(~found[3]);
        // The factor of 2 is more than any difference in rounding from the rule itself.
        return found[1] == 0
                && (product.eps() == 0 || (smallest >= 2 * product.tolerance() && product.tolerance() > 1e-290))
                && gains(
                        device,
                        product,
                        panels,
                        down.count(),
                        c.elements() / ((double) found[0] * DensePanels.SIDE * DensePanels.SIDE));
    }

    private void inspect(Blocks x, int ofB, int firstRow, int endRow, int firstCol, int endCol) {
        launch(
                "inspect",
                endRow - firstRow,
                new KernelArguments()
                        .add(x)
                        .add(ofB, firstRow, firstCol, endCol, product.eps() > 0 ? 1 : 0, findings.address()));
    }

    private void pack(String kernel, Blocks x, Range lines, Range depth, long out) {
        launch(
                kernel,
                tiles(lines.count()) * steps(depth),
                new KernelArguments()
                        .add(x)
                        .add(x.shape().cols(), lines.places(), lines.count(), depth.places(), depth.count(), out));
    }

    private static long steps(Range depth) {
        return Math.ceilDiv(depth.count(), DensePanels.DEPTH);
    }

    private static KernelArguments window(Blocks c, Range down, Range across) {
        return new KernelArguments()
                .add(c)
                .add(c.shape().cols(), down.places(), down.count(), across.places(), across.count());
    }

    private void launch(String kernel, long threadBlocks, KernelArguments fields) {
        module.launch(device.compute(), kernel, threadBlocks, CudaBlockKernels.THREADS, fields.toArray());
    }

    @Override
    public void close() {
        workspace.close();
        blocks.close();
    }
}
