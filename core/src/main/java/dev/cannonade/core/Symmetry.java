package dev.cannonade.core;

/// Which blocks of a matrix stand for others. With a symmetry, only the blocks on and above the diagonal are
/// stored.
public enum Symmetry {
    /// None: every nonzero block is stored.
    GENERAL(0, 0),
    /// `X = X^T`.
    SYMMETRIC(1, 1),
    /// `X = -X^T`.
    ANTISYMMETRIC(-1, -1),
    /// `X = X^H`. For real numbers it means symmetric.
    HERMITIAN(1, -1),
    /// `X = -X^H`. For real numbers it means antisymmetric.
    ANTI_HERMITIAN(-1, 1);

    private final int real;
    private final int imaginary;

    Symmetry(int real, int imaginary) {
        this.real = real;
        this.imaginary = imaginary;
    }

    /// What takes the real part of an element across the diagonal: 1, -1, or 0 without a symmetry.
    public int realSign() {
        return real;
    }

    /// The same for the imaginary part.
    public int imaginarySign() {
        return imaginary;
    }
}
