package dev.cannonade.sparse.functions;

import dev.cannonade.core.ElementType;
import dev.cannonade.core.InvalidInputException;
import dev.cannonade.core.Symmetry;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.Distribution;
import java.util.Locale;
import java.util.stream.IntStream;

/// The blocking, distribution and storage that an iteration runs in, and the way back to the user's.
record WorkingForm(Blocking given, Distribution distribution, Blocking merged, ElementType type, Symmetry symmetry) {
    /// Below this mean size, the time of a product goes into finding blocks and not into multiplying them.
    private static final int TINY = 12;

    /// Three tensor-core tiles, and a whole number of vectors of any width.
    private static final int MERGED_SIZE = 24;

    /// Files round their numbers, so a symmetric matrix is only nearly so.
    private static final double ASYMMETRY_ALLOWED = 1e-5;

    /// The form for `matrix`, which `name` describes in errors.
    static WorkingForm of(BlockSparseMatrix matrix, String name, IterationOptions options) {
        Blocking given = matrix.rowBlocking();
        if (!given.equals(matrix.colBlocking())) {
            throw new IllegalArgumentException(
                    "%s must be square and cut alike both ways, but its rows are %s and its columns %s"
                            .formatted(name, given, matrix.colBlocking()));
        }
        boolean merge = options.blockMerging() && given.length() < (long) TINY * given.count();
        return new WorkingForm(
                given,
                matrix.distribution(),
                merge ? merge(given) : given,
                matrix.elementType(),
                isHermitian(matrix) ? matrix.symmetry() : Symmetry.GENERAL);
    }

    private static Blocking merge(Blocking blocking) {
        IntStream.Builder sizes = IntStream.builder();
        int size = 0;
        for (int block = 0; block < blocking.count(); block++) {
            if (size > 0 && size + blocking.size(block) > MERGED_SIZE) {
                sizes.add(size);
                size = 0;
            }
            size += blocking.size(block);
        }
        return Blocking.of(sizes.add(size).build().toArray());
    }

    /// `matrix` in this form, to read: itself if it has the form already.
    BlockSparseMatrix enter(Work work, BlockSparseMatrix matrix, String name) {
        if (!given.equals(matrix.rowBlocking()) || !given.equals(matrix.colBlocking())) {
            throw new IllegalArgumentException(
                    "the blockings do not match: %s has rows of %s and columns of %s, but both must be %s"
                            .formatted(name, matrix.rowBlocking(), matrix.colBlocking(), given));
        }
        if (matrix.elementType() != type) {
            throw new IllegalArgumentException(
                    "%s holds %s, but must hold %s; use converted on it".formatted(name, matrix.elementType(), type));
        }
        if (!Double.isFinite(matrix.frobeniusNorm())) {
            throw new InvalidInputException(name + " holds a NaN, an infinity, or a number too large to square");
        }
        if (!merged.equals(given)) {
            return work.own(matrix.reblocked(merged, merged));
        }
        Distribution balanced = Distribution.balanced(distribution.grid(), given, given);
        return matrix.distribution().equals(balanced) ? matrix : work.own(matrix.redistributed(balanced));
    }

    /// Like [#enter], for a matrix that must be Hermitian. It is stored as the iteration stores those.
    BlockSparseMatrix enterSymmetric(Work work, BlockSparseMatrix matrix, String name) {
        BlockSparseMatrix entered = enter(work, matrix, name);
        double asymmetry =
                isHermitian(entered) ? 0 : work.distance(entered, entered.adjoint()) / entered.frobeniusNorm();
        if (asymmetry > Math.max(ASYMMETRY_ALLOWED, 10 * work.options().filter())) {
            throw new InvalidInputException(String.format(
                    Locale.ROOT,
                    "%s is not %s: it differs from its %stranspose by %.1e of its norm; give both triangles, or declare the file %2$s",
                    name,
                    type.isComplex() ? "Hermitian" : "symmetric",
                    type.isComplex() ? "conjugate " : "",
                    asymmetry));
        }
        return work.storedAs(work.hermitian(), entered);
    }

    /// Whether its symmetry says so.
    static boolean isHermitian(BlockSparseMatrix matrix) {
        return matrix.symmetry() == (matrix.elementType().isComplex() ? Symmetry.HERMITIAN : Symmetry.SYMMETRIC);
    }

    /// A result in the user's form, which outlives `work`.
    BlockSparseMatrix leave(Work work, BlockSparseMatrix result) {
        BlockSparseMatrix cut = work.storedAs(symmetry, result);
        if (!merged.equals(given)) {
            cut = work.own(cut.reblocked(given, given));
            cut.filter(work.options().filter());
        }
        return work.keep(cut.distribution().equals(distribution) ? cut : cut.redistributed(distribution));
    }
}
