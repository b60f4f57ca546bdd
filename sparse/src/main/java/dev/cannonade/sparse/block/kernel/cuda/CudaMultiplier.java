package dev.cannonade.sparse.block.kernel.cuda;

import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.core.device.cuda.CudaModule;
import dev.cannonade.core.device.cuda.KernelSource;
import dev.cannonade.sparse.block.kernel.Multiplier;
import dev.cannonade.sparse.block.kernel.Product;
import dev.cannonade.sparse.block.storage.Blocks;

/// The numeric step on a GPU: chooses the variant of `multiply.cu`, and cuts the work to suit the cache.
final class CudaMultiplier implements Multiplier {
    private static final KernelSource SOURCE = CudaBlockKernels.source("multiply.cu");

    /// `GROUP` of `multiply.cu`: the block columns that a thread block handles at a time.
    private static final int GROUP = 32;

    /// The share of the second-level cache for the strip of B that all running thread blocks read.
    private static final double CACHE_SHARE = 0.2;

    /// A pass reads and writes C again, which pays only if each block has this many products in it.
    private static final int PRODUCTS_PER_PASS = 6;

    private final CudaDevice device;
    private final Product product;
    private final int[] stageStarts;
    private final MultiplyVariant variant;
    private final CudaModule module;
    private final long cacheBytes;

    CudaMultiplier(CudaDevice device, Product product, int[] stageStarts, long flops) {
        this.device = device;
        this.product = product;
        this.stageStarts = stageStarts;
        variant = MultiplyVariant.choose(product, flops);
        module = device.load(SOURCE, variant.macros());
        cacheBytes = (long) (CACHE_SHARE * device.cacheBytes());
    }

    @Override
    public void run(Blocks c, int stage, boolean fresh) {
        int first = stageStarts[stage];
        int inner = stageStarts[stage + 1] - first;
        int cols = c.shape().cols();
        if (c.count() == 0) {
            return;
        }
        // A strip is at least a group wide. If that overflows the cache, the inner index is cut into passes
        // instead. The passes decide the order of the sums, so they must not depend on the batch.
        int wanted = product.strips(first, first + inner, cacheBytes);
        int groups = Math.ceilDiv(cols, GROUP);
        double worthwhile = product.productsPerBlock(first, first + inner) / PRODUCTS_PER_PASS;
        int passes = Math.max(1, Math.min((wanted + groups / 2) / groups, (int) worthwhile));
        int rows = c.endRow() - c.firstRow();
        int enough = Math.ceilDiv(64 * device.multiprocessors(), rows);
        int stripCols = GROUP * Math.max(1, groups / Math.max(wanted, enough));
        if ((long) rows * groups < 4L * device.multiprocessors()) {
            stripCols = variant.threads() / 32;
        }
        for (int pass = 0; pass < passes; pass++) {
            Fields fields = new Fields()
                    .add(product.a())
                    .add(product.b())
                    .add(c)
                    .addReal(product.alpha())
                    .addReal(product.tolerance())
                    .add(first + (long) inner * pass / passes, first + (long) inner * (pass + 1) / passes)
                    .add(stripCols, variant.widestParts(), fresh && pass == 0 ? 1 : 0);
            module.launch(
                    device.compute(),
                    "multiply",
                    (long) rows * Math.ceilDiv(cols, stripCols),
                    variant.threads(),
                    fields.toArray());
        }
    }

    @Override
    public void close() {}
}
