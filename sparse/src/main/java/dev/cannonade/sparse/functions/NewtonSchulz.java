package dev.cannonade.sparse.functions;

import dev.cannonade.core.InvalidInputException;
import dev.cannonade.core.Symmetry;
import dev.cannonade.sparse.block.BlockSparseMatrix;

/// The Newton-Schulz iterations for the sign and the inverse.
final class NewtonSchulz {
    /// A relative error can hide one stray eigenvalue among very many. This bounds it absolutely.
    private static final double STRAY_ALLOWED = 0.1;

    private NewtonSchulz() {}

    /// The sign of `a`, whose eigenvalues must be real and not zero. Each step takes X = X (3 I - X X) / 2. It
    /// takes over `a`, which is general or Hermitian.
    static BlockSparseMatrix sign(Work work, BlockSparseMatrix a) {
        BlockSparseMatrix x = a;
        x.scale(1 / Math.max(Double.MIN_NORMAL, Math.min(a.frobeniusNorm(), a.infinityNorm())));
        x.filter(work.options().filter());
        for (int step = 1; ; step++) {
            BlockSparseMatrix t = work.product(x, x, x.symmetry());
            double norm = t.frobeniusNorm();
            t.addToDiagonal(-1);
            double error = relative(t.frobeniusNorm(), norm);
            boolean done = isDone(work, error, norm, t);
            t.scale(-0.5);
            t.addToDiagonal(1);
            x = work.replace(x, work.product(x, t, x.symmetry()), t);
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
            BlockSparseMatrix t = work.product(a, x, Symmetry.GENERAL);
            t.scale(-1 / size);
            double norm = t.frobeniusNorm();
            t.addToDiagonal(1);
            double error = relative(t.frobeniusNorm(), norm);
            // A small residual that no longer falls is as small as rounding and the filter allow.
            boolean done = isDone(work, error, norm, t) || (error * norm < STRAY_ALLOWED && error > previous / 2);
            previous = error;
            t.addToDiagonal(1);
            x = work.replace(x, work.product(x, t, Symmetry.GENERAL), t);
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

    static double relative(double error, double norm) {
        return error == 0 ? 0 : error / norm;
    }

    /// The filter's noise adds up in the norm of the residual, but mostly cancels in its trace.
    static boolean isDone(Work work, double error, double norm, BlockSparseMatrix residual) {
        return error * error < work.tolerance()
                && (error * norm < STRAY_ALLOWED || Math.abs(residual.trace()) < STRAY_ALLOWED);
    }
}
