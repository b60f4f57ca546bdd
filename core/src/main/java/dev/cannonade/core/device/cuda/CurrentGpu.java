package dev.cannonade.core.device.cuda;

/// Makes a GPU current around calls into a library that looks at the calling thread's CUDA context, as MPI does.
/// The thread must not block between the two calls.
public final class CurrentGpu {
    private final int ordinal;
    private final CudaContext context;

    /// Creates the GPU's primary context, unless the process has it.
    public CurrentGpu(int ordinal) {
        this.ordinal = ordinal;
        context = CudaContext.of(ordinal);
    }

    /// Which GPU it is.
    public int ordinal() {
        return ordinal;
    }

    /// Makes it current on this thread.
    public void enter() {
        context.push();
    }

    /// Restores what was current before.
    public void leave() {
        context.pop();
    }
}
