package dev.cannonade.sparse.block.placement;

import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.comm.collective.Communicator;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.Distribution;
import dev.cannonade.sparse.block.placement.RowGraph.Forecast;
import dev.cannonade.sparse.partition.Graph;
import dev.cannonade.sparse.partition.GraphPartitioner;
import dev.cannonade.sparse.partition.Mail;
import java.util.Optional;

/// Decides between compact block rows on a P x 1 grid and the even deal on the squarest one, by the bytes that a
/// product would send under each.
public enum RowPlacement {
    /// For products of the matrices themselves.
    PRODUCT(1),

    /// For an iteration, whose matrices reach further than those that it starts from.
    ITERATION(3);

    /// Compact rows must send less than this share of what Cannon's algorithm does.
    private static final double GAIN = 0.8;

    /// Rows that were dealt on purpose stay, unless they send this many times as much, or are this uneven.
    private static final double TOLERATED = 2;

    /// The most work of a rank over the mean, for rows that are dealt here and that send anything.
    private static final double IMBALANCE = 1.2;

    /// With this many rows on a rank, ranges that send so few shares are not worth the partitioner's time.
    private static final int MANY_ROWS = 4096;

    private static final double FEW_SHARES = 0.25;

    private final int reach;

    RowPlacement(int reach) {
        this.reach = reach;
    }

    /// The better of the two, for rows of this blocking. Collective.
    public Distribution choose(RowGraph rows, Blocking blocking) {
        Communicator all = rows.graph().all();
        return compact(rows)
                .map(parts -> Distribution.of(
                        ProcessGrid.of(all.size(), 1), Mail.gathered(all, parts), new int[blocking.count()]))
                .orElseGet(() -> Distribution.balanced(ProcessGrid.squarest(all.size()), blocking, blocking));
    }

    private Optional<int[]> compact(RowGraph rows) {
        Graph graph = rows.graph();
        int ranks = graph.all().size();
        if (!isWithin(GAIN, rows.leastShares(), ranks)) {
            return Optional.empty();
        }
        int[] best = rows.ranges();
        Forecast forecast = rows.forecast(best);
        if (sharesIfEven(forecast) > (graph.nodes().length() / ranks >= MANY_ROWS ? FEW_SHARES : 0)) {
            int[] found =
                    GraphPartitioner.partsIfLocal(graph, rows.work(), ranks).orElse(best);
            Forecast other = rows.forecast(found);
            if (sharesIfEven(other) < sharesIfEven(forecast)) {
                best = found;
                forecast = other;
            }
        }
        return pays(forecast) ? Optional.of(best) : Optional.empty();
    }

    /// Infinity if the rows are too uneven. Those that send nothing may be less even, since the even deal of such a
    /// pattern leaves ranks idle too.
    private static double sharesIfEven(Forecast forecast) {
        return forecast.imbalance() <= (forecast.shares() == 0 ? TOLERATED : IMBALANCE)
                ? forecast.shares()
                : Double.POSITIVE_INFINITY;
    }

    /// Whether a pattern that is this full is worth a look. Nothing connected has shorter borders than a chain,
    /// whose ends send as many rows as half a row has blocks.
    boolean mayPay(double occupancy, int ranks) {
        return isWithin(GAIN, occupancy * ranks / 2, ranks);
    }

    /// Whether rows with this forecast are better than the even deal.
    boolean pays(Forecast forecast) {
        return Double.isFinite(sharesIfEven(forecast)) && isWithin(GAIN, forecast.shares(), forecast.ranks());
    }

    /// Whether they are not much worse.
    boolean tolerates(Forecast forecast) {
        return forecast.imbalance() < TOLERATED && isWithin(TOLERATED, forecast.shares(), forecast.ranks());
    }

    /// Whether compact rows send less than `factor` times what Cannon's algorithm does. The halo of a further reach
    /// is taken to grow like that of a cube. NaN, which a matrix without blocks gives, never does.
    private boolean isWithin(double factor, double shares, int ranks) {
        ProcessGrid grid = ProcessGrid.squarest(ranks);
        double side = 1 + reach * (StrictMath.cbrt(1 + shares) - 1);
        return Math.min(ranks - 1, side * side * side - 1) < factor * (grid.rows() + grid.cols() - 2);
    }
}
