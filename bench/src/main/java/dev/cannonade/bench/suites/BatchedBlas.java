package dev.cannonade.bench.suites;

import static dev.cannonade.core.ElementType.DOUBLE;

import dev.cannonade.core.device.Device;
import dev.cannonade.core.device.cpu.CpuDevice;
import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.dense.kernel.DenseKernels;
import dev.cannonade.dense.kernel.Tile;

/// Many small products in one call.
interface BatchedBlas {
    /// Products of packed column-major blocks of doubles, m x k by k x n, no two of which share a block of C.
    ///
    /// @param a the device's array of the addresses of the `count` blocks of A; likewise `b` and `c`
    record Batch(int m, int n, int k, int count, long a, long b, long c) {}

    /// Adds each product to its block of C, in the order of the compute queue.
    void addProducts(Batch batch);

    /// cuBLAS on a GPU. The CPU's BLAS has no batches, and is called for one product at a time.
    static BatchedBlas of(Device device, Scope scope) {
        return switch (device) {
            case CudaDevice gpu -> scope.own(new BatchedCublas(gpu));
            case CpuDevice cpu -> batch -> oneByOne(cpu, batch);
        };
    }

    private static void oneByOne(Device device, Batch batch) {
        DenseKernels kernels = DenseKernels.of(device);
        long[] a = device.downloadLongs(batch.a(), batch.count());
        long[] b = device.downloadLongs(batch.b(), batch.count());
        long[] c = device.downloadLongs(batch.c(), batch.count());
        for (int product = 0; product < batch.count(); product++) {
            kernels.multiply(
                    1,
                    Tile.packed(a[product], batch.m(), batch.k(), false, DOUBLE),
                    Tile.packed(b[product], batch.k(), batch.n(), false, DOUBLE),
                    1,
                    Tile.packed(c[product], batch.m(), batch.n(), false, DOUBLE));
        }
    }
}
