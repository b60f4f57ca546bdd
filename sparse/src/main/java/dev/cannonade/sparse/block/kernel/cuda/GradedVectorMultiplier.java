package dev.cannonade.sparse.block.kernel.cuda;

import dev.cannonade.core.ElementType;
import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.core.device.cuda.CudaModule;
import dev.cannonade.core.device.cuda.KernelSource;
import dev.cannonade.sparse.block.kernel.VectorMultiplier;
import dev.cannonade.sparse.block.kernel.VectorProduct;
import dev.cannonade.sparse.block.storage.BlockOffsets;
import java.util.List;

/// Launches `multiply_graded_vector.cu`.
final class GradedVectorMultiplier implements VectorMultiplier {
    private static final KernelSource SOURCE =
            CudaBlockKernels.source("multiply_graded_vector.cu", "warps.cuh", "narrow_blocks.cuh");

    private final CudaDevice device;
    private final VectorProduct product;
    private final BlockOffsets offsets;
    private final CudaModule module;

    GradedVectorMultiplier(CudaDevice device, VectorProduct product) {
        this.device = device;
        this.product = product;
        offsets = product.a().offsets();
        module = device.load(SOURCE, macros());
    }

    static boolean suits(VectorProduct product) {
        return product.anyOrder()
                && product.a().isGraded()
                && product.a().shape().type() == ElementType.DOUBLE
                && product.width() == 1;
    }

    /// Six strips are a whole block of merged atoms.
    static List<String> macros() {
        return List.of("REAL=double", "STRIPS=6");
    }

    @Override
    public void run(int plane, long x, long y) {
        module.launch(
                device.compute(),
                product.transposed() ? "transposed_graded_times" : "graded_times",
                product.a().shape().rows(),
                CudaBlockKernels.THREADS,
                new KernelArguments()
                        .add(product.a())
                        .add(offsets.rowArray(), offsets.colArray(), x, y)
                        .toArray());
    }
}
