package dev.cannonade.dense.kernel.cuda;

import dev.cannonade.core.ElementType;
import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.dense.Triangle;
import dev.cannonade.dense.kernel.Tile;

/// cuBLAS and cuSOLVER take a third of a second to open, and to load the kernels that are first used. A small
/// eigenproblem, in memory and on queues of its own, gets that done while other work goes on.
public final class LibraryPreload {
    private static final int ORDER = 640;
    private static final long BUDGET = 128L << 20;

    private LibraryPreload() {}

    /// Starts it on another thread. Closing the result waits for that.
    public static AutoCloseable start(CudaDevice card) {
        Thread thread = Thread.ofPlatform().daemon().name("cannonade-preload").start(() -> run(card));
        return thread::join;
    }

    private static void run(CudaDevice card) {
        try (Scope scope = new Scope()) {
            CudaDevice device = scope.own(card.twin(BUDGET));
            CudaDenseKernels kernels = scope.own(new CudaDenseKernels(device));
            Tile a = identity(scope, device, kernels);
            Tile b = identity(scope, device, kernels);
            kernels.cholesky(a);
            kernels.solve(a, Triangle.LOWER, b);
            kernels.solve(a, Triangle.LOWER, b.transposed());
            kernels.eigen(b, a.colRange(0, 1), true);
        } catch (RuntimeException _) {
            // Whatever needs the libraries meets the same obstacle, and reports it.
        }
    }

    private static Tile identity(Scope scope, CudaDevice device, CudaDenseKernels kernels) {
        long room = scope.own(device.memory().allocate((long) Double.BYTES * ORDER * ORDER))
                .address();
        Tile tile = Tile.packed(room, ORDER, ORDER, false, ElementType.DOUBLE);
        kernels.scale(tile, 0, 0);
        kernels.scale(tile.diagonal(), 0, 1);
        return tile;
    }
}
