package dev.cannonade.sparse.functions;

import dev.cannonade.core.ConvergenceException;
import dev.cannonade.core.Symmetry;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.functions.inverse.Orthogonaliser;
import dev.cannonade.sparse.functions.iteration.IterationScope;
import dev.cannonade.sparse.functions.iteration.WorkingFilter;
import dev.cannonade.sparse.functions.iteration.WorkingForm;
import dev.cannonade.sparse.functions.occupation.Bisection;
import dev.cannonade.sparse.functions.occupation.FermiFunction;
import dev.cannonade.sparse.functions.occupation.Gap;
import dev.cannonade.sparse.functions.probe.Lanczos;
import dev.cannonade.sparse.functions.probe.LanczosRecurrence;
import dev.cannonade.sparse.functions.probe.Vectors;
import java.util.Arrays;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;

/// Finds the levels next to the chemical potential from a finished P.
///
/// `K = G - w X` has the eigenvalues `e - w f(e)`. They keep their order, but those around the chemical
/// potential move far apart, so Lanczos's method soon finds them. It reads them from the harmonic Ritz values,
/// which close in on the nearest eigenvalues from outside, and never stray into the gap between.
final class BandEdgeSearch {
    /// It ends once an eighth more steps have moved neither edge by this many times eps, as a share of the gap.
    private static final double STAGNANT = 20;

    /// The range of the eps that counts there.
    private static final double FINEST = 1e-9;

    private static final double COARSEST = 1e-5;

    /// A metal's levels are as close as it is large. It ends once both are within this share of kT.
    private static final double METALLIC = 0.05;

    private static final int FEWEST_STEPS = 32;

    private BandEdgeSearch() {}

    static BandEdges of(KPoint given, DensityResult result) {
        Gap levels = result.derivation().levels();
        if (result.method() == DensityMethod.DIAGONALISE) {
            return new BandEdges(levels);
        }
        KPoint point = given.fitted();
        double unit = point.pencil().unit();
        double mu = result.chemicalPotential() / unit;
        double kT = result.entropy() > 0 ? point.overlap().options().temperature() / unit : 0;
        double lowest = levels.bottom() / unit;
        double highest = levels.top() / unit;
        double width = Math.max(Math.abs(mu - lowest), Math.max(10 * kT, 1e-6 * (highest - lowest)));
        WorkingFilter filter = point.work().filter().from(result.filterUsed());
        try (IterationScope work = point.work().part(filter)) {
            double target = mu - width / 2;
            DoubleUnaryOperator energy = k -> kT == 0 || Double.isInfinite(k)
                    ? k + (k < target ? width : 0)
                    : unshifted(k, new FermiFunction(mu, kT), width);
            double tolerance = STAGNANT * Math.clamp(filter.promised(), FINEST, COARSEST);
            Gap edges = around(shifted(work, point, result, width), target, energy, tolerance, kT);
            return new BandEdges(edges.joinedAt(new FermiFunction(mu, kT)).times(unit));
        }
    }

    /// It takes more memory than the solve did, so it frees the point's copy of H on the way.
    private static BlockSparseMatrix shifted(IterationScope work, KPoint point, DensityResult result, double width) {
        WorkingForm form = point.pencil().form();
        Orthogonaliser z = point.overlap().basisFor(work, point.pencil());
        BlockSparseMatrix h = form.enter(work, point.pencil().h());
        // The errors of G reach the edges in first order, so it does not get the coarser filter of the solve.
        BlockSparseMatrix g = work.congruence(z.z().adjoint(), h, true, z.allowsHalves());
        point.work().drop(point.pencil().h());
        BlockSparseMatrix p = work.gradedLike(z.z(), point.entered(work, point.natural(work, result)));
        BlockSparseMatrix back = work.product(form.enter(work, point.pencil().s()), z.z(), Symmetry.GENERAL);
        BlockSparseMatrix k = work.congruence(back.adjoint(), p, true, z.allowsHalves());
        work.drop(back);
        k.scaleAndAdd(-width, 1, g);
        work.drop(g);
        return k;
    }

    /// The energy e with `e - width * f(e) = k`.
    private static double unshifted(double k, FermiFunction fermi, double width) {
        return Bisection.first(k, k + width, energy -> energy - width * fermi.occupation(energy) >= k);
    }

    /// The energies of the eigenvalues of `k` on each side of `target`.
    private static Gap around(
            BlockSparseMatrix k, double target, DoubleUnaryOperator energy, double tolerance, double kT) {
        LanczosRecurrence lanczos = new LanczosRecurrence(k);
        Gap last = new Gap(Double.NaN, Double.NaN);
        for (int step = 1, look = FEWEST_STEPS; ; step++) {
            boolean exhausted = !lanczos.step();
            if (exhausted || step == look) {
                Gap nearest = harmonic(lanczos, target);
                Gap gap = new Gap(energy.applyAsDouble(nearest.bottom()), energy.applyAsDouble(nearest.top()));
                // Where one side has no level, the size of the other's stands in for the gap.
                double scale = Double.isFinite(gap.width())
                        ? Math.max(gap.width(), kT)
                        : Math.min(Math.abs(gap.bottom()), Math.abs(gap.top()));
                if (exhausted
                        || gap.width() < METALLIC * kT
                        || (isSame(gap.bottom(), last.bottom(), tolerance * scale)
                                && isSame(gap.top(), last.top(), tolerance * scale))) {
                    return gap;
                }
                if (step > Lanczos.MAX_STEPS) {
                    throw new ConvergenceException(
                            "the band edges still move after %s steps; diagonalise to find them".formatted(step));
                }
                last = gap;
                look += FEWEST_STEPS / 2 + step / 8;
            }
        }
    }

    private static boolean isSame(double a, double b, double tolerance) {
        return a == b || Math.abs(a - b) <= tolerance;
    }

    /// The harmonic Ritz values are the other eigenvalues of the tridiagonal matrix, once a last row makes the
    /// target one.
    private static Gap harmonic(LanczosRecurrence lanczos, double target) {
        int size = lanczos.diagonal().length;
        double[] couplings = lanczos.couplings();
        double[] pivots = pivots(lanczos.diagonal(), couplings, target);
        double[] diagonal = Arrays.copyOf(lanczos.diagonal(), size + 1);
        diagonal[size] = target + couplings[size - 1] * couplings[size - 1] / pivots[size - 1];
        long under = negatives(pivots);
        double reach = Vectors.largest(lanczos.diagonal()) + 2 * Vectors.largest(couplings) + Math.abs(target);
        return new Gap(
                under == 0
                        ? Double.NEGATIVE_INFINITY
                        : Bisection.first(
                                target - reach, target, x -> negatives(pivots(diagonal, couplings, x)) >= under),
                under == size
                        ? Double.POSITIVE_INFINITY
                        : Bisection.first(
                                target, target + reach, x -> negatives(pivots(diagonal, couplings, x)) > under + 1));
    }

    /// As many of them are negative as there are eigenvalues under `shift`.
    private static double[] pivots(double[] diagonal, double[] couplings, double shift) {
        double[] pivots = new double[diagonal.length];
        for (int i = 0; i < pivots.length; i++) {
            double pivot = diagonal[i] - shift - (i == 0 ? 0 : couplings[i - 1] * (couplings[i - 1] / pivots[i - 1]));
            pivots[i] = pivot == 0 ? Double.MIN_NORMAL : pivot;
        }
        return pivots;
    }

    private static long negatives(double[] pivots) {
        return DoubleStream.of(pivots).filter(pivot -> pivot < 0).count();
    }
}
