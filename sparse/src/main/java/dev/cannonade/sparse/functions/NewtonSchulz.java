package dev.cannonade.sparse.functions;

import dev.cannonade.core.InvalidInputException;
import dev.cannonade.core.Symmetry;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/// The Newton-Schulz iterations for the inverse square root, the sign and the inverse.
final class NewtonSchulz {
    /// A step multiplies a small eigenvalue by this, and five more take it from a half to one.
    static final double GROWTH = 2.25;

    /// A relative error can hide one stray eigenvalue among very many. This bounds it absolutely.
    private static final double STRAY_ALLOWED = 0.1;

    private NewtonSchulz() {}

    /// `s^(-1/2)` for a symmetric positive definite `s`, which `name` describes in errors.
    ///
    /// From Y = c S and Z = I, each step takes T = (3 I - Z Y) / 2, Y = Y T and Z = T Z. Then Z tends to (c
    /// S)^(-1/2).
    static BlockSparseMatrix inverseSquareRoot(Work work, BlockSparseMatrix s, String name) {

        requirePositiveDiagonal(s, name);
        double scale = 1 / spectralBound(s);
        BlockSparseMatrix y = scaled(work, work.own(s.withSymmetry(Symmetry.GENERAL)), scale);
        BlockSparseMatrix z = work.own(y.builderLike(Symmetry.GENERAL).build());
        z.addToDiagonal(1);
        for (int step = 1; ; step++) {
            BlockSparseMatrix t = step == 1 ? work.own(y.copy()) : work.product(z, y);
            double norm = t.frobeniusNorm();
            requireProgress(work, name, norm, s, Math.pow(GROWTH, step));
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
                z.scaleAndAdd(Math.sqrt(scale) / 2, Math.sqrt(scale) / 2, z.adjoint());
                return z;
            }
            if (step == work.options().maxSteps()) {
                throw work.gaveUp("the inverse square root", step, error, "use a smaller filter, or allow more steps");
            }
        }
    }

    /// The sign of `a`, whose eigenvalues must be real and not zero. Each step takes X = X (3 I - X X) / 2. It
    /// takes over `a`.
    static BlockSparseMatrix sign(Work work, BlockSparseMatrix a, boolean hermitian) {
        BinaryOperator<BlockSparseMatrix> product = hermitian ? work::hermitianProduct : work::product;
        BlockSparseMatrix x = scaled(work, a, 1 / spectralBound(a));
        for (int step = 1; ; step++) {
            BlockSparseMatrix t = product.apply(x, x);
            double norm = t.frobeniusNorm();
            t.addToDiagonal(-1);
            double error = relative(t.frobeniusNorm(), norm);
            boolean done = isDone(work, error, norm, t);
            toStepMatrix(t);
            x = replace(work, x, product.apply(x, t), t);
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

    /// The inverse of `a`. From X = A^H / (|A|_1 |A|_oo), each step takes X = X (2 I - A X), which squares the
    /// residual.
    static BlockSparseMatrix inverse(Work work, BlockSparseMatrix a, String name) {
        BlockSparseMatrix x = work.own(a.adjoint().copy());
        double size = Math.max(Double.MIN_NORMAL, Math.sqrt(a.infinityNorm()) * Math.sqrt(x.infinityNorm()));
        x.scale(1 / size);
        double previous = Double.POSITIVE_INFINITY;
        for (int step = 1; ; step++) {
            // X is kept times the size of A, so that the filter means the same at any scale.
            BlockSparseMatrix t = work.product(a, x);
            t.scale(-1 / size);
            double norm = t.frobeniusNorm();
            t.addToDiagonal(1);
            double error = relative(t.frobeniusNorm(), norm);
            // A small residual that no longer falls is as small as rounding and the filter allow.
            boolean done = isDone(work, error, norm, t) || (error * norm < STRAY_ALLOWED && error > previous / 2);
            previous = error;
            t.addToDiagonal(1);
            x = replace(work, x, work.product(x, t), t);
            work.record("inverse", step, error, x);
            if (done) {
                x.scale(1 / size);
                return x;
            }
            if (!Double.isFinite(error) || Math.scalb(work.lostEigenvalue(), step / 2 - 3) > 1) {
                throw new InvalidInputException(
                        name
                                + " is singular, or so nearly that the filter decides; check the matrix, or use a smaller filter");
            }
            if (step == work.options().maxSteps()) {
                throw work.gaveUp("the inverse", step, error, "allow more steps");
            }
        }
    }

    /// The eigenvalues of an iterate that tends to I stay between 0 and 1, unless one is negative: that one grows
    /// without bound. A small one has grown by `growth`.
    static void requireProgress(Work work, String name, double norm, BlockSparseMatrix s, double growth) {
        boolean stuck = growth * work.lostEigenvalue() > Math.pow(GROWTH, 5);
        if (stuck || !(norm <= 2 * Math.sqrt(s.rowBlocking().length()))) {
            throw indefinite(name, stuck ? "zero" : "negative");
        }
    }

    static InvalidInputException indefinite(String name, String eigenvalue) {
        return new InvalidInputException(
                name + " is not positive definite: it has an eigenvalue that is " + eigenvalue
                        + ", or lost to the filter; check the matrix, remove linearly dependent functions, or use a smaller filter");
    }

    static void requirePositiveDiagonal(BlockSparseMatrix s, String name) {
        double[] parts = s.diagonal();
        double[] diagonal = IntStream.range(0, s.rowBlocking().length())
                .mapToDouble(i -> parts[i * s.elementType().parts()])
                .toArray();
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

    private static BlockSparseMatrix scaled(Work work, BlockSparseMatrix matrix, double factor) {
        matrix.scale(factor);
        matrix.filter(work.options().filter());
        return matrix;
    }

    static double relative(double error, double norm) {
        return error == 0 ? 0 : error / norm;
    }

    /// The filter's noise adds up in the norm of the residual, but mostly cancels in its trace.
    static boolean isDone(Work work, double error, double norm, BlockSparseMatrix residual) {
        return error * error < work.tolerance()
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
