package dev.cannonade.sparse.functions;

import dev.cannonade.core.InvalidInputException;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import java.util.stream.IntStream;

/// The Newton-Schulz iterations for the inverse square root and the sign.
final class NewtonSchulz {
    /// An eigenvalue this far below the largest has its sign decided by rounding.
    private static final double LOST_TO_ROUNDING = 1e-13;

    /// An eigenvalue this far below the filter's threshold has its sign decided by what the filter drops.
    private static final double LOST_TO_FILTER = 0.1;

    /// A relative error can hide one stray eigenvalue among very many. This bounds it absolutely.
    private static final double STRAY_ALLOWED = 0.1;

    private NewtonSchulz() {}

    /// `s^(-1/2)` for a symmetric positive definite `s`, which `name` describes in errors.
    ///
    /// From Y = c S and Z = I, each step takes T = (3 I - Z Y) / 2, Y = Y T and Z = T Z. Then Z tends to (c
    /// S)^(-1/2).
    static BlockSparseMatrix inverseSquareRoot(Work work, BlockSparseMatrix s, String name) {
        double order = s.rowBlocking().length();
        requirePositiveDiagonal(s, name);
        double scale = 1 / spectralBound(s);
        // A step multiplies a small eigenvalue of Z Y by 2.25, and five more take it from a half to one.
        double smallest =
                Math.max(LOST_TO_ROUNDING, LOST_TO_FILTER * work.options().filter());
        double stepsToSingular = 5 - Math.log(smallest) / Math.log(2.25);
        BlockSparseMatrix y = scaledCopy(work, s, scale);
        BlockSparseMatrix z = work.zeroLike(s);
        z.addToDiagonal(1);
        for (int step = 1; ; step++) {
            BlockSparseMatrix t = step == 1 ? work.own(y.copy()) : work.product(z, y);
            double norm = t.frobeniusNorm();
            // The eigenvalues of Z Y stay between 0 and 1, unless one is negative: that one grows without bound.
            if (!(norm <= 2 * Math.sqrt(order)) || step > stepsToSingular) {
                throw new InvalidInputException(
                        name + " is not positive definite: it has an eigenvalue that is "
                                + (step > stepsToSingular ? "zero" : "negative")
                                + ", or lost to the filter; check the matrix, remove linearly dependent functions, or use a smaller filter");
            }
            t.addToDiagonal(-1);
            double error = relative(t.frobeniusNorm(), norm);
            boolean done = isDone(work, error, norm, t);
            toStepMatrix(t);
            if (!done) {
                y = replace(work, y, work.product(y, t));
            }
            z = step == 1 ? replace(work, z, t) : replace(work, z, work.product(t, z), t);
            work.record("inverse square root", step, error, z);
            if (done) {
                work.drop(y);
                z.scaleAndAdd(Math.sqrt(scale) / 2, Math.sqrt(scale) / 2, z.transposed());
                return z;
            }
            if (step == work.options().maxSteps()) {
                throw work.gaveUp("the inverse square root", step, error, "use a smaller filter, or allow more steps");
            }
        }
    }

    /// The sign of `a`, whose eigenvalues must be real and not zero. Each step takes X = X (3 I - X X) / 2.
    static BlockSparseMatrix sign(Work work, BlockSparseMatrix a) {
        BlockSparseMatrix x = scaledCopy(work, a, 1 / spectralBound(a));
        for (int step = 1; ; step++) {
            BlockSparseMatrix t = work.product(x, x);
            double norm = t.frobeniusNorm();
            t.addToDiagonal(-1);
            double error = relative(t.frobeniusNorm(), norm);
            boolean done = isDone(work, error, norm, t);
            toStepMatrix(t);
            x = replace(work, x, work.product(x, t), t);
            work.record("sign", step, error, x);
            if (done) {
                return x;
            }
            if (!Double.isFinite(error) || step == work.options().maxSteps()) {
                throw work.gaveUp(
                        "the sign iteration",
                        step,
                        error,
                        "the matrix may have an eigenvalue at zero or off the real axis");
            }
        }
    }

    private static void requirePositiveDiagonal(BlockSparseMatrix s, String name) {
        double[] diagonal = s.diagonal();
        IntStream.range(0, diagonal.length)
                .filter(i -> diagonal[i] <= 0)
                .findFirst()
                .ifPresent(i -> {
                    throw new InvalidInputException(
                            "%s is not positive definite: the diagonal element of row %d (counting from 1) is %s"
                                    .formatted(name, i + 1, diagonal[i]));
                });
    }

    private static double spectralBound(BlockSparseMatrix matrix) {
        return Math.max(Double.MIN_NORMAL, Math.min(matrix.frobeniusNorm(), matrix.infinityNorm()));
    }

    private static BlockSparseMatrix scaledCopy(Work work, BlockSparseMatrix matrix, double factor) {
        BlockSparseMatrix copy = work.own(matrix.copy());
        copy.scale(factor);
        copy.filter(work.options().filter());
        return copy;
    }

    private static double relative(double error, double norm) {
        return error == 0 ? 0 : error / norm;
    }

    /// The filter's noise adds up in the norm of the residual, but mostly cancels in its trace.
    private static boolean isDone(Work work, double error, double norm, BlockSparseMatrix residual) {
        return error * error < work.options().tolerance()
                && (error * norm < STRAY_ALLOWED || Math.abs(residual.trace()) < STRAY_ALLOWED);
    }

    /// Turns the residual R into T = I - R / 2.
    private static void toStepMatrix(BlockSparseMatrix residual) {
        residual.scale(-0.5);
        residual.addToDiagonal(1);
    }

    private static BlockSparseMatrix replace(
            Work work, BlockSparseMatrix old, BlockSparseMatrix next, BlockSparseMatrix... spent) {
        work.drop(old);
        work.drop(spent);
        return next;
    }
}
