package dev.cannonade.dense.factor;

import dev.cannonade.core.SingularMatrixException;
import dev.cannonade.dense.Dense;
import dev.cannonade.dense.DenseMatrix;
import dev.cannonade.dense.Triangle;
import dev.cannonade.dense.algorithm.Substitution;
import dev.cannonade.dense.matrix.Distributed;

/// Solves linear systems in one call.
public final class Solvers {
private Solvers() {}

    /// The new matrix X with `A X = B`, by [Lu]. Collective.
    ///
    /// @throws SingularMatrixException if A is singular
public static DenseMatrix solve(DenseMatrix a, DenseMatrix b) {
try (Lu lu = Lu.factor(a)) { return lu.solve(b); }
}

    /// Overwrites B with the X of `T X = B`, reading only that triangle of `t`. For `X T = B`, pass the transposes
    /// of both, and the triangle of the transposed `t`. Collective.
    ///
    /// @throws SingularMatrixException if the diagonal holds a zero; then B is as it was
public static void solveTriangular(DenseMatrix t, Triangle triangle, Dense b) {
double[] diagonal = t.diagonal();
for (int i = 0; i < diagonal.length && !triangle.hasUnitDiagonal(); i++) {
if (diagonal[i] == 0 || !Double.isFinite(diagonal[i])) {
throw new SingularMatrixException("the triangle is singular: pivot %d, on its diagonal, is %s".formatted(i, diagonal[i]), i);
}
}
Distributed x = Distributed.of(b);
Squares.solve("triangular solve", t, b, (operation, share) -> Substitution.solve(x.context(), operation, share, triangle, x.share()), triangle);
}
}
