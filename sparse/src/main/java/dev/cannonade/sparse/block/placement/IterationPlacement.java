package dev.cannonade.sparse.block.placement;

import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.Distribution;
import dev.cannonade.sparse.block.transfer.BlockAccess;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;

/// Chooses the distribution in which an iteration on some square matrices runs.
///
/// @param blocking that of the iteration
/// @param rowOf its block row for each block row of the matrices
public record IterationPlacement(List<BlockSparseMatrix> matrices, Blocking blocking, IntUnaryOperator rowOf) {
    /// The first of these that will do: rows that were chosen `earlier`; the rows of the last matrix; the rows or
    /// the grid of the caller; compact rows; the even deal. More couplings never make a pattern local, so an
    /// earlier even deal stays. Collective.
    public Distribution choose(Optional<Distribution> earlier, Distribution callers) {
        ProcessGrid squarest = ProcessGrid.squarest(callers.grid().size());
        Blocking own = matrices.getFirst().rowBlocking();
        Distribution latest = matrices.getLast().distribution();
        Distribution given = dealsRows(latest, own) ? latest : callers;
        boolean byRows = dealsRows(given, own);
        if (squarest.size() == 1 || (!byRows && !given.equals(Distribution.balanced(squarest, own, own)))) {
            return Distribution.balanced(given.grid(), blocking, blocking);
        }
        if (earlier.isPresent() && !dealsRows(earlier.get(), blocking)) {
            return earlier.get();
        }
        if (!byRows && earlier.isEmpty() && !RowPlacement.ITERATION.mayPay(occupancy(), squarest.size())) {
            return Distribution.balanced(squarest, blocking, blocking);
        }
        return BlockAccess.get().frame(matrices.getFirst()).compute("partition", () -> {}, operation -> {
            RowGraph rows = RowGraph.of(
                    operation, matrices.stream().map(BlockAccess.get()::blocks).toList(), blocking, rowOf);
            if (earlier.isPresent() && RowPlacement.ITERATION.pays(rows.forecast(earlier.get()))) {
                return earlier.get();
            }
            if (byRows && blocking.count() == own.count() && RowPlacement.ITERATION.tolerates(rows.forecast(given))) {
                return given;
            }
            return RowPlacement.ITERATION.choose(rows, blocking);
        });
    }

    private double occupancy() {
        return matrices.stream().mapToDouble(BlockSparseMatrix::occupancy).max().orElseThrow();
    }

    /// Whether it gives the ranks whole block rows, other than by the even deal.
    private static boolean dealsRows(Distribution distribution, Blocking blocking) {
        return distribution.grid().cols() == 1
                && !distribution.equals(Distribution.balanced(distribution.grid(), blocking, blocking));
    }
}
