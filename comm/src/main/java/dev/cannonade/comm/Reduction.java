package dev.cannonade.comm;

/// How an all-reduce combines the ranks' values.
public enum Reduction {
    /// Their sum.
    SUM,
    /// The smallest; NaN if any is.
    MIN,
    /// The largest; NaN if any is.
    MAX
}
