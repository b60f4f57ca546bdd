package dev.cannonade.sparse.csr.kernel;

import dev.cannonade.core.ElementType;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.device.cpu.CpuDevice;
import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.dense.kernel.Tile;
import dev.cannonade.sparse.csr.kernel.cpu.CpuRowProduct;
import dev.cannonade.sparse.csr.kernel.cuda.KernelChoice;

/// A [RowPattern] on a device, ready to multiply row-major tiles of one width and type.
public interface RowProduct extends AutoCloseable {
    /// The width and type of the vectors, and the rows of X and of Y.
    record Shape(int sourceRows, int targetRows, int width, ElementType type) {}

    /// The fastest product that the device has for a pattern, with these values.
    static RowProduct of(Device device, RowPattern pattern, double[] values, Shape shape) {
        return switch (device) {
            case CpuDevice cpu -> CpuRowProduct.of(cpu, pattern, values, shape);
            case CudaDevice gpu -> KernelChoice.fastest(gpu, pattern, values, shape);
        };
    }

    /// Takes new values.
    void setValues(double[] values);

    /// `y = alpha A x + beta y`, in the pattern's target rows and in the order of the compute queue. With `beta` 0,
    /// `y` is not read.
    void multiply(double alpha, Tile x, double beta, Tile y);

    /// The kernel, for people.
    String description();

    @Override
    void close();
}
