package dev.cannonade.sparse.functions;

import dev.cannonade.core.Symmetry;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import java.util.function.DoubleUnaryOperator;
import org.jspecify.annotations.Nullable;

/// Finds a Z with `Z^H S Z = I`, which is all that a density matrix needs of `S^(-1/2)`.
///
/// Each step takes M = Z^H S Z and Z = Z (3 I - M) / 2. M is made afresh from S, so what the filter drops is
/// corrected by the next step, and M has S's symmetry exactly. While the smallest eigenvalue of M is far from 1, M
/// is first stretched so that both ends of its spectrum land on one value.
final class InverseFactor {
    /// More would take the largest eigenvalue of M so near to 0 that the filter could lose it.
    private static final double MAX_STRETCH = 2.5;

    private InverseFactor() {}

    /// The factor of a Hermitian `s`, which `name` describes in errors. It starts from `guess`, or from the
    /// identity.
    static BlockSparseMatrix of(Work work, BlockSparseMatrix s, @Nullable BlockSparseMatrix guess, String name) {
        NewtonSchulz.requirePositiveDiagonal(s, name);
        BlockSparseMatrix z = guess;
        BlockSparseMatrix m = z == null ? work.own(s.copy()) : work.congruence(z.adjoint(), s, false);
        EigenvalueRange range = Lanczos.bounds(m);
        if (range.lowest() < -work.lostEigenvalue() * range.highest()) {
            throw NewtonSchulz.indefinite(name, "negative");
        }
        double scale = 1 / (range.highest() + range.error());
        double lowest = Math.max(0, scale * range.lowest());
        double growth = 1;
        for (int step = 1; ; step++) {
            m.scale(scale);
            double norm = m.frobeniusNorm();
            NewtonSchulz.requireProgress(work, name, norm, s, growth);
            m.addToDiagonal(-1);
            double error = NewtonSchulz.relative(m.frobeniusNorm(), norm);
            boolean done = NewtonSchulz.isDone(work, error, norm, m);
            double stretch = done ? 1 : Math.min(MAX_STRETCH, 3 / (1 + Math.sqrt(lowest) + lowest));
            if (done) {
                // One more term leaves the cube of the residual R, and not its square: I - R / 2 + 3 R^2 / 8.
                BlockSparseMatrix square = work.hermitianProduct(m, m);
                m.add(-0.75, square);
                work.drop(square);
            }
            m.scale(-0.5 * stretch * Math.sqrt(stretch * scale));
            m.addToDiagonal((3 - stretch) / 2 * Math.sqrt(stretch * scale));
            m.filter(work.options().filter());
            BlockSparseMatrix next = z == null ? work.own(m.withSymmetry(Symmetry.GENERAL)) : work.product(z, m);
            work.drop(m, z == null ? m : z);
            z = next;
            work.record("inverse factor", step, error, z);
            if (done) {
                return z;
            }
            if (step == work.options().maxSteps()) {
                throw work.gaveUp("the inverse square root", step, error, "use a smaller filter, or allow more steps");
            }
            DoubleUnaryOperator image = value -> stretch * value * Math.pow(3 - stretch * value, 2) / 4;
            lowest = Math.min(image.applyAsDouble(lowest), image.applyAsDouble(1));
            growth *= NewtonSchulz.GROWTH * stretch;
            scale = 1;
            m = work.congruence(z.adjoint(), s, false);
        }
    }
}
