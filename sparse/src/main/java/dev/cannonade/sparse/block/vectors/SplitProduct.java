package dev.cannonade.sparse.block.vectors;

import dev.cannonade.comm.channel.Channel;
import dev.cannonade.comm.channel.Message;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.context.RankContext;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.index.Partition;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.dense.kernel.DenseKernels;
import dev.cannonade.dense.kernel.Selection;
import dev.cannonade.dense.kernel.Tile;
import dev.cannonade.dense.layout.LocalMatrix;
import dev.cannonade.dense.matrix.TallMatrix;
import dev.cannonade.sparse.block.kernel.VectorMultiplier;
import dev.cannonade.sparse.block.storage.BlockLayout;
import dev.cannonade.sparse.block.transfer.OrientedBlocks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/// The products of one real matrix with vectors whose rows are split among the ranks. Between products it keeps
/// only the routes of the last ones.
///
/// Each rank gets the rows of X for its block columns, multiplies, and sends its partial sums to the owners of
/// those rows of Y, which add them in rank order. All of that is in device memory.
public final class SplitProduct implements AutoCloseable {
    /// From this size of the vectors on, the transport is worth choosing, which takes a message of its own.
    private static final long LARGE_BYTES = 4L << 20;

    private final RankContext context;
    private final Device device;
    private final Map<End, VectorRoutes> routes = new HashMap<>();

    private record End(boolean isInput, boolean alongRows) {}

    /// One pass with its memory.
    ///
    /// @param sorted this rank's rows of X, as they leave
    /// @param x the rows of X that this rank uses
    /// @param y its partial sums
    /// @param terms the partial sums that arrive for its rows of Y
    private record Stage(
            int sign,
            VectorMultiplier multiplier,
            VectorRoutes in,
            VectorRoutes out,
            Tile sorted,
            Tile x,
            Tile y,
            List<Tile> terms) {}

    /// Reserves nothing.
    public SplitProduct(RankContext context) {
        this.context = context;
        device = context.hardware();
    }

    /// `y = alpha a x + beta y`. All of `x` is read before `y` changes. Collective; its one agreement is that every
    /// rank has its memory, and a deferred check travels with that.
    public void multiply(
            Operation operation, double alpha, OrientedBlocks a, LocalMatrix x, double beta, LocalMatrix y) {
        DenseKernels dense = DenseKernels.of(device);
        if (alpha == 0 || x.cols() == 0) {
            operation.commit();
            dense.scale(y.tile(), beta, 0);
            return;
        }
        List<Stage> stages = operation.defer(() -> BlockPass.of(a).stream()
                .map(pass -> reserve(operation.scope(), pass, a, x, y))
                .toList());
        long bytes =
                (long) Math.max(x.rows(), y.rows()) * x.cols() * x.tile().type().bytes();
        Channel channel = bytes < LARGE_BYTES ? context.channel() : context.channelFor(operation, bytes);
        operation.commit();

        stages.forEach(stage -> dense.assign(1, stage.in().sorted(x.tile()), 0, Selection.of(stage.sorted())));
        exchange(channel, stages, s -> s.in().withUsers(List.of(s.sorted())), s -> s.in().withOwners(s.x()));
        stages.forEach(stage ->
                stage.multiplier().run(0, stage.x().address(), stage.y().address()));
        context.countFlops(2 * a.blocks().elements() * x.cols() * stages.size());
        exchange(channel, stages, s -> s.out().withOwners(s.y()), s -> s.out().withUsers(s.terms()));
        double kept = beta;
        for (Stage stage : stages) {
            Selection sum = Selection.of(stage.terms().getFirst());
            stage.terms().stream().skip(1).forEach(term -> dense.assign(1, Selection.of(term), 1, sum));
            dense.assign(alpha * stage.sign(), sum, kept, stage.out().sorted(y.tile()));
            kept = 1;
        }
    }

    private Stage reserve(Scope scope, BlockPass pass, OrientedBlocks a, LocalMatrix x, LocalMatrix y) {
        VectorRoutes in = routes(new End(true, pass.transposed()), a.layout(), x);
        VectorRoutes out = routes(new End(false, !pass.transposed()), a.layout(), y);
        Tile usedX = scratch(scope, in.used(), x.tile());
        Tile usedY = scratch(scope, out.used(), x.tile());
        boolean alone = context.size() == 1;
        return new Stage(
                pass.realSign(),
                scope.own(pass.prepare(device, a.blocks(), x.cols(), x.tile().type(), /* anyOrder= */ false)),
                in,
                out,
                alone ? usedX : scratch(scope, in.owned(), x.tile()),
                usedX,
                usedY,
                Stream.generate(() -> alone ? usedY : scratch(scope, out.owned(), x.tile()))
                        .limit(out.users())
                        .toList());
    }

    private VectorRoutes routes(End end, BlockLayout layout, LocalMatrix vectors) {
        Partition split = TallMatrix.partition(vectors.layout());
        VectorRoutes known = routes.get(end);
        if (known != null && known.serves(split)) {
            return known;
        }
        VectorRoutes made = new VectorRoutes(device, layout, end.alongRows(), split);
        routes.put(end, made);
        if (known != null) {
            known.close();
        }
        return made;
    }

    private Tile scratch(Scope scope, int rows, Tile like) {
        long bytes = (long) rows * like.cols() * like.type().bytes();
        return Tile.packed(scope.own(device.memory().allocate(bytes)).address(), rows, like.cols(), true, like.type());
    }

    private void exchange(
            Channel channel,
            List<Stage> stages,
            Function<Stage, List<Message>> sent,
            Function<Stage, List<Message>> received) {
        if (context.size() > 1) {
            List<Message> sends = new ArrayList<>();
            List<Message> receives = new ArrayList<>();
            for (Stage stage : stages) {
                sends.addAll(sent.apply(stage));
                receives.addAll(received.apply(stage));
            }
            channel.exchange(sends, receives);
        }
    }

    @Override
    public void close() {
        routes.values().forEach(VectorRoutes::close);
        routes.clear();
    }
}
