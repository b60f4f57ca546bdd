package dev.cannonade.comm;

/// What carries messages between the ranks of a job.
public enum Backend {
    /// The ranks are threads of one JVM.
    THREADS,
    /// The site's MPI library: Open MPI, or one with MPICH's binary interface.
    MPI,
    /// MPJ Express.
    MPJ
}
