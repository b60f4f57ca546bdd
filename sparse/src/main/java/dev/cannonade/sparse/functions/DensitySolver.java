package dev.cannonade.sparse.functions;

import dev.cannonade.comm.Reduction;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/// Finds density matrices for one overlap matrix S, without diagonalising.
///
/// It keeps Z = S^(-1/2) from one SCF cycle to the next. A solve purifies Z H Z to a projector X, and returns
/// P = Z X Z, for which P S P = P and trace(P S) is the number of occupied states.
public final class DensitySolver implements AutoCloseable {
    private static final String OVERLAP = "the overlap matrix";

    private final IterationOptions options;
    private final WorkingForm form;
    private final BlockSparseMatrix z;
    private final AtomicInteger multiplies = new AtomicInteger();
    private final AtomicLong flops = new AtomicLong();

    private DensitySolver(BlockSparseMatrix overlap, IterationOptions options) {
        this.options = options;
        form = WorkingForm.of(overlap, OVERLAP, options);
        try (Work work = new Work(options)) {
            z = work.keep(NewtonSchulz.inverseSquareRoot(work, form.enterSymmetric(work, overlap, OVERLAP), OVERLAP));
            count(work);
        }
    }

    /// Prepares for this overlap matrix, which may be closed afterwards. Collective.
    ///
    /// @throws InvalidInputException if it is not symmetric and positive definite
    public static DensitySolver of(BlockSparseMatrix overlap, DensityOptions options) {
        return new DensitySolver(overlap, options.iteration());
    }

    /// The density matrix of the lowest `occupied` states of a symmetric Hamiltonian. Collective.
    ///
    /// @throws ConvergenceException if the purification fails, as it does when there is no gap above those states
    public DensityResult solve(BlockSparseMatrix hamiltonian, int occupied) {
        checkOccupied(z, occupied);
        try (Work work = new Work(options)) {
            BlockSparseMatrix h = form.enterSymmetric(work, hamiltonian, "the Hamiltonian");
            Trs4 purification = new Trs4(work, work.sandwich(z, h), occupied);
            BlockSparseMatrix x = purification.run();
            BlockSparseMatrix square = work.product(x, x);
            double idempotencyError = occupied == 0 ? 0 : Trs4.distance(work, square, x) / x.frobeniusNorm();
            work.drop(square);
            BlockSparseMatrix p = work.own(form.leave(work, work.sandwich(z, x)));
            double bandEnergy = p.dot(hamiltonian);
            count(work);
            return new DensityResult(
                    work.keep(p), bandEnergy, purification.chemicalPotential(), idempotencyError, work.history());
        }
    }

    /// Checks the count, and that all ranks gave the same: they would otherwise take different steps.
    static void checkOccupied(BlockSparseMatrix matrix, int occupied) {
        long[] extremes = matrix.context().allReduce(new long[] {occupied, -(long) occupied}, Reduction.MAX);
        if (extremes[0] != -extremes[1]) {
            throw new IllegalArgumentException(
                    "the ranks ask for %d to %d occupied states; all must give the same number"
                            .formatted(-extremes[1], extremes[0]));
        }
        int order = matrix.rowBlocking().length();
        if (occupied < 0 || occupied > order) {
            throw new IllegalArgumentException(
                    "%d states cannot be occupied in a basis of %d; give a number from 0 to %d"
                            .formatted(occupied, order, order));
        }
    }

    private void count(Work work) {
        multiplies.addAndGet(work.multiplies());
        flops.addAndGet(work.flops());
    }

    /// The products so far, those of the inverse square root included.
    public int multiplies() {
        return multiplies.get();
    }

    /// The flops of those products, on all ranks.
    public long flops() {
        return flops.get();
    }

    /// Frees the inverse square root. Results stay valid. Not collective.
    @Override
    public void close() {
        z.close();
    }
}
