package dev.cannonade.sparse.functions;

import dev.cannonade.sparse.block.BlockSparseMatrix;
import java.util.List;

/// The outcome of [DensitySolver#solve]. It owns the density matrix; the numbers are the same on every rank.
public final class DensityResult implements AutoCloseable {
    private final BlockSparseMatrix density;
    private final double bandEnergy;
    private final double chemicalPotential;
    private final double idempotencyError;
    private final List<IterationStep> history;

    DensityResult(
            BlockSparseMatrix density,
            double bandEnergy,
            double chemicalPotential,
            double idempotencyError,
            List<IterationStep> history) {
        this.density = density;
        this.bandEnergy = bandEnergy;
        this.chemicalPotential = chemicalPotential;
        this.idempotencyError = idempotencyError;
        this.history = history;
    }

    /// P, cut, dealt and stored like the overlap matrix. Each state counts once: there is no factor 2 for spin.
    public BlockSparseMatrix density() {
        return density;
    }

    /// trace(P H), the sum of the occupied eigenvalues.
    public double bandEnergy() {
        return bandEnergy;
    }

    /// An energy in the gap between the occupied and the empty states.
    public double chemicalPotential() {
        return chemicalPotential;
    }

    /// `|X X - X| / |X|` in the Frobenius norm, for the density matrix X in the orthogonal basis.
    public double idempotencyError() {
        return idempotencyError;
    }

    /// The steps of the purification.
    public List<IterationStep> history() {
        return history;
    }

    /// Frees the density matrix. Not collective.
    @Override
    public void close() {
        density.close();
    }
}
