package dev.cannonade.sparse.functions;

import java.util.Objects;

/// How a [DensitySolver] works. Immutable.
public final class DensityOptions {
    /// The defaults of [IterationOptions].
    public static final DensityOptions DEFAULT = new DensityOptions(IterationOptions.DEFAULT);

    private final IterationOptions iteration;

    private DensityOptions(IterationOptions iteration) {
        this.iteration = iteration;
    }

    /// The options of the inverse square root and of the purification.
    public DensityOptions withIteration(IterationOptions iteration) {
        return new DensityOptions(Objects.requireNonNull(iteration));
    }

    /// Short for setting [IterationOptions#withFilter].
    public DensityOptions withFilter(double eps) {
        return withIteration(iteration.withFilter(eps));
    }

    /// The options of the inverse square root and of the purification.
    public IterationOptions iteration() {
        return iteration;
    }
}
