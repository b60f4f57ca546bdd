package dev.cannonade.sparse.functions;

import dev.cannonade.core.Symmetry;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import java.util.Optional;
import java.util.function.BiFunction;

/// Functions of a square block-sparse matrix. Each is collective, leaves its argument unchanged, and returns a new
/// matrix with the same blocking, distribution and type, which is stored by halves if the argument is a Hermitian
/// matrix that is.
///
/// They throw a [dev.cannonade.core.ConvergenceException] if the steps run out, and an
/// [dev.cannonade.core.InvalidInputException] if the matrix lacks the property that they need.
public final class MatrixFunctions {
    private static final String NAME = "the matrix";

    private static final int MAX_LANCZOS_STEPS = 500;

    private MatrixFunctions() {}

    private static BlockSparseMatrix compute(
            BlockSparseMatrix matrix,
            IterationOptions options,
            BiFunction<Work, WorkingForm, BlockSparseMatrix> function) {
        WorkingForm form = WorkingForm.of(matrix, NAME, options);
        try (Work work = new Work(options, matrix.elementType())) {
            return form.leave(work, function.apply(work, form));
        }
    }

    /// A copy to iterate on, which is general unless the matrix is stored as Hermitian.
    private static BlockSparseMatrix workingCopy(Work work, WorkingForm form, BlockSparseMatrix a) {
        return work.own(form.enter(work, a, NAME)
                .withSymmetry(WorkingForm.isHermitian(a) ? work.hermitian() : Symmetry.GENERAL));
    }

    /// `s^(-1/2)` of a Hermitian positive definite matrix, by the Newton-Schulz iteration.
    public static BlockSparseMatrix inverseSquareRoot(BlockSparseMatrix s, IterationOptions options) {
        return compute(
                s,
                options,
                (work, form) -> work.storedAs(
                        Symmetry.HERMITIAN,
                        new InverseFactor(work, form.enterSymmetric(work, s, NAME), NAME).coupled(Symmetry.GENERAL)));
    }

    /// The inverse, by Hotelling's iteration. Its steps grow with twice the logarithm of the condition number.
    public static BlockSparseMatrix inverse(BlockSparseMatrix a, IterationOptions options) {
        return compute(
                a,
                options,
                (work, form) ->
                        NewtonSchulz.inverse(work, work.storedAs(Symmetry.GENERAL, form.enter(work, a, NAME)), NAME));
    }

    /// The sign of a matrix whose eigenvalues are real and not zero, by the Newton-Schulz iteration.
    public static BlockSparseMatrix sign(BlockSparseMatrix a, IterationOptions options) {
        return compute(a, options, (work, form) -> NewtonSchulz.sign(work, workingCopy(work, form, a)));
    }

    /// The projector onto the eigenvectors of the lowest `occupied` eigenvalues of a Hermitian matrix, by TRS4. It
    /// is the density matrix in an orthogonal basis.
    public static BlockSparseMatrix purify(BlockSparseMatrix h, int occupied, IterationOptions options) {
        return purify(h, occupied, Purification.TRS4, options);
    }

    /// The same, by either method.
    public static BlockSparseMatrix purify(
            BlockSparseMatrix h, int occupied, Purification method, IterationOptions options) {
        DensitySolver.checkOccupied(h, occupied);
        return compute(
                h,
                options,
                (work, form) -> new Purifier(
                                work,
                                work.own(form.enterSymmetric(work, h, NAME).copy()),
                                occupied)
                        .run(method, Optional.empty()));
    }

    /// The lowest and highest eigenvalue of a Hermitian matrix, to within `tolerance` times their distance, by
    /// Lanczos's method.
    public static EigenvalueRange extremeEigenvalues(BlockSparseMatrix h, double tolerance) {
        if (!(tolerance > 0)) {
            throw new IllegalArgumentException("the tolerance must be above 0, not " + tolerance);
        }
        IterationOptions options =
                IterationOptions.DEFAULT.withBlockMerging(false).withSymmetry(false);
        try (Work work = new Work(options, h.elementType())) {
            EigenvalueRange range = Lanczos.estimate(
                    WorkingForm.of(h, NAME, options).enterSymmetric(work, h, NAME), tolerance, MAX_LANCZOS_STEPS);
            if (range.error() > tolerance * (range.highest() - range.lowest()) + 1e-11 * Math.abs(range.highest())) {
                throw work.gaveUp("Lanczos's method", MAX_LANCZOS_STEPS, range.error(), "use a larger tolerance");
            }
            return range;
        }
    }
}
