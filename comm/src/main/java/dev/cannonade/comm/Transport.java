package dev.cannonade.comm;

/// How the data of GPUs travels between ranks. Results are the same bit for bit on all of them.
public enum Transport {
    /// The fastest that all ranks support, timed at the first large transfer. Only ever a request, never the
    /// answer.
    AUTO,
    /// Through host memory, pinned and in pipelined chunks. It always works, and it is what CPU ranks use.
    HOST,
    /// Straight from card to card, between ranks that are threads of one JVM.
    DIRECT,
    /// By an MPI that says that it can read GPU memory.
    GPU_MPI,
    /// By NVSHMEM's puts with signals.
    NVSHMEM,
    /// By NCCL's sends and receives.
    NCCL
}
