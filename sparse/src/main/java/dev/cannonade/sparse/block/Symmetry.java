package dev.cannonade.sparse.block;

/// Which blocks of a matrix stand for others.
public enum Symmetry {
    /// None: every nonzero block is stored.
    GENERAL
}
