package dev.cannonade.comm;

/// How the data of GPUs travels between ranks.
public enum Transport {
    /// The best that all ranks support. Only ever a request, never the answer.
    AUTO,
    /// Through host memory, pinned and in pipelined chunks. It always works, and it is what CPU ranks use.
    HOST,
    /// Straight from card to card, between ranks that are threads of one JVM.
    DIRECT
}
