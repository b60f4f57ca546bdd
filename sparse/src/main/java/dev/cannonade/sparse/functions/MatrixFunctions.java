package dev.cannonade.sparse.functions;

import dev.cannonade.sparse.block.BlockSparseMatrix;

/// Functions of a square block-sparse matrix. Each is collective, leaves its argument unchanged, and returns a new
/// matrix with the same blocking and distribution.
///
/// They throw a [ConvergenceException] if the steps run out, and an [InvalidInputException] if the matrix lacks
/// the property that they need.
public final class MatrixFunctions {
    private static final String NAME = "the matrix";

    private MatrixFunctions() {}

    /// `s^(-1/2)` of a symmetric positive definite matrix, by the Newton-Schulz iteration.
    public static BlockSparseMatrix inverseSquareRoot(BlockSparseMatrix s, IterationOptions options) {
        WorkingForm form = WorkingForm.of(s, NAME, options);
        try (Work work = new Work(options)) {
            return form.leave(work, NewtonSchulz.inverseSquareRoot(work, form.enterSymmetric(work, s, NAME), NAME));
        }
    }

    /// The sign of a matrix whose eigenvalues are real and not zero, by the Newton-Schulz iteration.
    public static BlockSparseMatrix sign(BlockSparseMatrix a, IterationOptions options) {
        WorkingForm form = WorkingForm.of(a, NAME, options);
        try (Work work = new Work(options)) {
            return form.leave(work, NewtonSchulz.sign(work, form.enter(work, a, NAME)));
        }
    }

    /// The projector onto the eigenvectors of the lowest `occupied` eigenvalues of a symmetric matrix, by TRS4. It
    /// is the density matrix in an orthogonal basis.
    public static BlockSparseMatrix purify(BlockSparseMatrix h, int occupied, IterationOptions options) {
        WorkingForm form = WorkingForm.of(h, NAME, options);
        DensitySolver.checkOccupied(h, occupied);
        try (Work work = new Work(options)) {
            return form.leave(
                    work,
                    new Trs4(work, work.own(form.enterSymmetric(work, h, NAME).copy()), occupied).run());
        }
    }
}
