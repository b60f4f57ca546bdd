package dev.cannonade.core;

/// Where a context keeps its matrices and computes.
public enum DeviceKind {
    /// A GPU if every rank can use one, else the CPU. Only ever a request, never the answer.
    AUTO,
    /// The rank's share of the node's cores.
    CPU,
    /// An NVIDIA GPU.
    GPU
}
