package dev.cannonade.sparse.block.kernel.cpu;

import dev.cannonade.core.memory.Host;

/// The [BlockLoops] for any processor.
final class ScalarLoops implements BlockLoops {
    @Override
    public void scale(Encoding out, long to, double alpha, Encoding in, long x, int length) {
        for (int i = 0; i < length; i++) {
            out.set(to, i, alpha * in.get(x, i));
        }
    }

    @Override
    public void add(
            Encoding out, long to, double alpha, Encoding inX, long x, double beta, Encoding inY, long y, int length) {
        for (int i = 0; i < length; i++) {
            out.set(to, i, alpha * inX.get(x, i) + beta * inY.get(y, i));
        }
    }

    @Override
    public double dot(Encoding inX, long x, Encoding inY, long y, int length) {
        return dot(inX, x, 1, inY, y, length);
    }

    /// The dot of x and `alpha y`. The four sums take turns, which hides the latency of an addition.
    private static double dot(Encoding inX, long x, double alpha, Encoding inY, long y, int length) {
        double s0 = 0;
        double s1 = 0;
        double s2 = 0;
        double s3 = 0;
        for (int i = 0; i < length; i++) {
            double sum = s0 + inX.get(x, i) * (alpha * inY.get(y, i));
            s0 = s1;
            s1 = s2;
            s2 = s3;
            s3 = sum;
        }
        return (s0 + s2) + (s1 + s3);
    }

    @Override
    public double largest(Encoding in, long x, int length) {
        double largest = 0;
        for (int i = 0; i < length; i++) {
            largest = Math.max(largest, Math.abs(in.get(x, i)));
        }
        return largest;
    }

    @Override
    public void gemv(
            boolean transposed, long y, double alpha, Encoding in, long a, int rows, int cols, long x, long later) {
        for (long col = 0; col < cols; col++) {
            long column = a + col * rows * in.bytes;
            if (transposed) {
                Host.setDouble(y, col, addDots(Host.getDouble(y, col), in, column, rows, alpha, x));
            } else {
                add(Encoding.DOUBLE, y, 1, Encoding.DOUBLE, y, alpha * Host.getDouble(x, col), in, column, rows);
            }
        }
    }

    private static double addDots(double start, Encoding in, long column, int rows, double alpha, long x) {
        double total = start;
        for (int first = 0; first < rows; first += STRIP) {
            long strip = column + (long) in.bytes * first;
            long factors = x + (long) Double.BYTES * first;
            total += dot(in, strip, alpha, Encoding.DOUBLE, factors, Math.min(STRIP, rows - first));
        }
        return total;
    }

    @Override
    public void transpose(
            Encoding out, long to, int pitch, double alpha, Encoding in, long x, int xPitch, int rows, int cols) {
        for (long col = 0; col < cols; col++) {
            for (long row = 0; row < rows; row++) {
                out.set(to, row * pitch + col, alpha * in.get(x, col * xPitch + row));
            }
        }
    }
}
