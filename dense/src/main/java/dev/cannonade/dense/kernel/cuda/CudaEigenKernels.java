package dev.cannonade.dense.kernel.cuda;

import dev.cannonade.core.ElementType;
import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.core.device.cuda.KernelSource;
import dev.cannonade.core.memory.Buffer;
import dev.cannonade.dense.kernel.DenseKernels;
import dev.cannonade.dense.kernel.EigenKernels;
import dev.cannonade.dense.kernel.Staircase;
import dev.cannonade.dense.kernel.Tile;
import java.util.List;

/// The eigensolver's kernels on the compute queue of a GPU. See `eigen.cu`.
public final class CudaEigenKernels implements EigenKernels {
    private static final KernelSource SOURCE =
            KernelSource.read(file -> CudaEigenKernels.class.getResourceAsStream(file), "eigen.cu", "complex.cuh");

    private static final int THREADS = 256;
    private static final int CHASE_THREADS = 512;

    /// From about this order on, two stages beat cuSOLVER on an H100.
    private static final int SMALLEST_FOR_TWO_STAGES = 10_000;

    /// In float cuSOLVER is still ahead at 11,776. This is where the two curves should cross.
    private static final int SMALLEST_IN_SINGLE = 16_000;

    private final CudaDevice device;
    private final DenseKernels dense;

    /// Makes the kernels. Those of a type are compiled when it is first used.
    public CudaEigenKernels(CudaDevice device, DenseKernels dense) {
        this.device = device;
        this.dense = dense;
    }

    static List<String> macros(ElementType type) {
        return List.of(
                "REAL=" + (type.isSingle() ? "float" : "double"),
                "PARTS=" + type.parts(),
                "BAND=" + band(type),
                "THREADS=" + THREADS,
                "CHASE_THREADS=" + CHASE_THREADS);
    }

    /// The widest whose square fits half of a multiprocessor's registers. A wide band makes the products fast.
    private static int band(ElementType type) {
        return type.isComplex() ? 64 : 128;
    }

    private void launch(String kernel, ElementType type, long blocks, int threads, long... fields) {
        device.load(SOURCE, macros(type)).launch(device.compute(), kernel, blocks, threads, fields);
    }

    @Override
    public boolean prefersLibrary(int order, int wanted, ElementType type) {
        return order < (type.isSingle() ? SMALLEST_IN_SINGLE : SMALLEST_FOR_TWO_STAGES);
    }

    @Override
    public boolean prefersTwoStages() {
        return true;
    }

    @Override
    public int bandWidth(ElementType type) {
        return band(type);
    }

    @Override
    public void multiplyBothWays(Staircase lower, Staircase.Vector x, Staircase.Vector y, boolean backwards) {
        for (int index = 0; index < lower.tops().size(); index++) {
            lower.multiplyBothWays(dense, index, Integer.MAX_VALUE, x, y);
        }
    }

    @Override
    public void chase(Tile band, int first, int sweeps, Tile reflectors) {
        try (Buffer counters = device.memory().allocate(Integer.BYTES * (sweeps + 1L))) {
            device.compute().zero(counters.address(), counters.bytes());
            launch(
                    "chase",
                    band.type(),
                    sweeps,
                    CHASE_THREADS,
                    band.address(),
                    band.cols(),
                    first,
                    sweeps,
                    reflectors.address(),
                    counters.address());
        }
    }

    @Override
    public void joinSteps(Tile reflectors, int sweeps, Tile v, Tile u) {
        launch(
                "join_steps",
                v.type(),
                Math.ceilDiv(v.cols(), THREADS / 32),
                THREADS,
                reflectors.address(),
                v.cols(),
                sweeps,
                v.address(),
                u.address());
    }

    @Override
    public void rotate(Tile z, long pairs, long angles, int count) {
        long blocks = count == 0 ? 0 : Math.ceilDiv(z.rows(), THREADS);
        launch("rotate", z.type(), blocks, THREADS, z.address(), z.rows(), z.pitch(), pairs, angles, count);
    }

    @Override
    public void fillCauchy(Tile u, long rows, long cols) {
        launch("fill_cauchy", u.type(), u.cols(), THREADS, u.address(), u.rows(), u.pitch(), rows, cols);
    }
}
