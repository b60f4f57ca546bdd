package dev.cannonade.sparse.functions;

import dev.cannonade.core.ConvergenceException;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.block.MultiplyOptions;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/// The matrices of one computation, which close with it unless they are kept, and the count of its products.
final class Work implements AutoCloseable {
    private final IterationOptions options;
    private final Set<BlockSparseMatrix> open = new LinkedHashSet<>();
    private final List<IterationStep> history = new ArrayList<>();
    private int multiplies;
    private long flops;

    Work(IterationOptions options) {
        this.options = options;
    }

    IterationOptions options() {
        return options;
    }

    BlockSparseMatrix own(BlockSparseMatrix matrix) {
        open.add(matrix);
        return matrix;
    }

    /// Lets `matrix` outlive this computation.
    BlockSparseMatrix keep(BlockSparseMatrix matrix) {
        open.remove(matrix);
        return matrix;
    }

    /// Frees matrices early. One that belongs to the caller is left alone.
    void drop(BlockSparseMatrix... matrices) {
        Stream.of(matrices).filter(open::remove).forEach(BlockSparseMatrix::close);
    }

    /// A matrix with no blocks, cut and dealt like `model`.
    BlockSparseMatrix zeroLike(BlockSparseMatrix model) {
        return own(BlockSparseMatrix.builder(
                        model.context(), model.rowBlocking(), model.colBlocking(), model.distribution())
                .build());
    }

    /// The filtered product of square matrices.
    BlockSparseMatrix product(BlockSparseMatrix a, BlockSparseMatrix b) {
        BlockSparseMatrix c = zeroLike(a);
        flops += c.multiply(a, b, MultiplyOptions.DEFAULT.withFilter(options.filter()));
        multiplies++;
        return c;
    }

    /// The filtered product `z x z`. It frees `x` on the way, if it is this computation's.
    BlockSparseMatrix sandwich(BlockSparseMatrix z, BlockSparseMatrix x) {
        BlockSparseMatrix half = product(z, x);
        drop(x);
        BlockSparseMatrix whole = product(half, z);
        drop(half);
        return whole;
    }

    void record(String iteration, int number, double error, BlockSparseMatrix iterate) {
        IterationStep step = new IterationStep(iteration, number, error, iterate.occupancy());
        history.add(step);
        options.listener().accept(step);
    }

    ConvergenceException gaveUp(String what, int steps, double error, String advice) {
        return new ConvergenceException(String.format(
                Locale.ROOT, "%s did not converge: its error is %.1e after %d steps; %s", what, error, steps, advice));
    }

    List<IterationStep> history() {
        return List.copyOf(history);
    }

    int multiplies() {
        return multiplies;
    }

    long flops() {
        return flops;
    }

    @Override
    public void close() {
        open.forEach(BlockSparseMatrix::close);
        open.clear();
    }
}
