package dev.cannonade.sparse.block.kernel.cpu;

import dev.cannonade.core.memory.Host;

/// Loops over the values of one block.
final class Elements {
    private Elements() {}

    /// `to = alpha x`.
    static void scale(long to, double alpha, long x, int length) {
        if (alpha != 1) {
            for (int i = 0; i < length; i++) {
                Host.setDouble(to, i, alpha * Host.getDouble(x, i));
            }
        } else if (to != x) {
            Host.copy(x, to, (long) Double.BYTES * length);
        }
    }

    /// `to = alpha x + beta y`.
    static void combine(long to, double alpha, long x, double beta, long y, int length) {
        for (int i = 0; i < length; i++) {
            Host.setDouble(to, i, alpha * Host.getDouble(x, i) + beta * Host.getDouble(y, i));
        }
    }

    /// Four sums at once hide the latency of an addition.
    static double dot(long x, long y, int length) {
        double s0 = 0;
        double s1 = 0;
        double s2 = 0;
        double s3 = 0;
        long i = 0;
        for (; i + 4 <= length; i += 4) {
            s0 += Host.getDouble(x, i) * Host.getDouble(y, i);
            s1 += Host.getDouble(x, i + 1) * Host.getDouble(y, i + 1);
            s2 += Host.getDouble(x, i + 2) * Host.getDouble(y, i + 2);
            s3 += Host.getDouble(x, i + 3) * Host.getDouble(y, i + 3);
        }
        for (; i < length; i++) {
            s0 += Host.getDouble(x, i) * Host.getDouble(y, i);
        }
        return (s0 + s1) + (s2 + s3);
    }

    static double largest(long x, int length) {
        double largest = 0;
        for (int i = 0; i < length; i++) {
            largest = Math.max(largest, Math.abs(Host.getDouble(x, i)));
        }
        return largest;
    }

    /// `to = alpha x^T`, for a column-major `x` of this shape.
    static void transpose(long to, double alpha, long x, int rows, int cols) {
        long toStep = (long) Double.BYTES * cols;
        long xStep = (long) Double.BYTES * rows;
        int col = 0;
        for (; col + 4 <= cols; col += 4) {
            long target = to + (long) Double.BYTES * col;
            long end = x + (col + 1) * xStep;
            for (long source = end - xStep; source != end; source += Double.BYTES, target += toStep) {
                Host.setDouble(target, 0, alpha * Host.getDouble(source, 0));
                Host.setDouble(target, 1, alpha * Host.getDouble(source + xStep, 0));
                Host.setDouble(target, 2, alpha * Host.getDouble(source + 2 * xStep, 0));
                Host.setDouble(target, 3, alpha * Host.getDouble(source + 3 * xStep, 0));
            }
        }
        for (; col < cols; col++) {
            long target = to + (long) Double.BYTES * col;
            long end = x + (col + 1) * xStep;
            for (long source = end - xStep; source != end; source += Double.BYTES, target += toStep) {
                Host.setDouble(target, 0, alpha * Host.getDouble(source, 0));
            }
        }
    }
}
