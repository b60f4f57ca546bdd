package dev.cannonade.sparse.functions;

import java.util.Objects;

/// How a [DensitySolver] works. Immutable.
public final class DensityOptions {
    /// TRS4 from a cold start, with the defaults of [IterationOptions].
    public static final DensityOptions DEFAULT = new DensityOptions(IterationOptions.DEFAULT, Purification.TRS4, false);

    private final IterationOptions iteration;
    private final Purification purification;
    private final boolean warmStart;

    private DensityOptions(IterationOptions iteration, Purification purification, boolean warmStart) {
        this.iteration = iteration;
        this.purification = purification;
        this.warmStart = warmStart;
    }

    /// The options of the overlap's inverse factor and of the purification.
    public DensityOptions withIteration(IterationOptions iteration) {
        return new DensityOptions(Objects.requireNonNull(iteration), purification, warmStart);
    }

    /// Short for setting [IterationOptions#withFilter].
    public DensityOptions withFilter(double eps) {
        return withIteration(iteration.withFilter(eps));
    }

    /// The polynomials of the purification.
    public DensityOptions withPurification(Purification method) {
        return new DensityOptions(iteration, Objects.requireNonNull(method), warmStart);
    }

    /// Whether the solver keeps the gap that a solve found, with that Hamiltonian. A later one that is too close to
    /// it to have closed the gap then needs fewer products.
    public DensityOptions withWarmStart(boolean warm) {
        return new DensityOptions(iteration, purification, warm);
    }

    /// The options of the overlap's inverse factor and of the purification.
    public IterationOptions iteration() {
        return iteration;
    }

    /// The polynomials of the purification.
    public Purification purification() {
        return purification;
    }

    /// Whether a solve starts from what an earlier one found.
    public boolean warmStart() {
        return warmStart;
    }
}
