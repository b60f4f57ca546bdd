package dev.cannonade.core;

/// A complex number.
public record Complex(double real, double imaginary) {
    /// A number on the real axis.
    public static Complex of(double real) {
        return new Complex(real, 0);
    }

    /// Whether the imaginary part is 0.
    public boolean isReal() {
        return imaginary == 0;
    }

    /// Whether both parts are 0.
    public boolean isZero() {
        return real == 0 && imaginary == 0;
    }

    @Override
    public String toString() {
        return isReal() ? Double.toString(real) : real + (imaginary < 0 ? "" : "+") + imaginary + "i";
    }
}
