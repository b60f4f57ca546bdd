package dev.cannonade.sparse.block.vectors;

import dev.cannonade.comm.Reduction;
import dev.cannonade.comm.collective.ArrayKind;
import dev.cannonade.comm.collective.Communicator;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.kernel.VectorMultiplier;
import dev.cannonade.sparse.block.storage.BlockAxis;
import dev.cannonade.sparse.block.transfer.OrientedBlocks;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/// The product with a vector that every rank has whole, on the host. It is summed in double whatever the matrix
/// holds. The two parts of a complex vector are multiplied as two real vectors, by each plane of the blocks.
public final class WholeProduct {
    /// From this many numbers on, the bytes of a result cost more than the rounds of its messages.
    private static final int LONG = 1 << 13;

    private final Device device;
    private final OrientedBlocks a;
    private final double[] vector;
    private final int parts;

    private WholeProduct(Device device, OrientedBlocks a, double[] vector, int parts) {
        this.device = device;
        this.a = a;
        this.vector = vector;
        this.parts = parts;
    }

    /// The product with a vector of `parts` numbers an element, which may be complex even if the matrix is not.
    /// Collective. A long result of one pass is summed only among the ranks that share its rows, and then gathered.
    /// Any other takes one all-reduce.
    public static double[] of(Operation operation, Device device, OrientedBlocks a, double[] vector, int parts) {
        WholeProduct product = new WholeProduct(device, a, vector, parts);
        List<BlockPass> passes = BlockPass.of(a);
        double[] result = operation.defer(() -> new double
                [Math.multiplyExact(parts, passes.getFirst().output().blocking().length())]);
        if (passes.size() == 1 && result.length >= LONG && operation.all().size() > 1) {
            product.gather(operation, passes.getFirst(), result);
            return result;
        }
        operation.defer(() -> product.addUp(passes, result));
        return operation.all().allReduce(result, Reduction.SUM);
    }

    private void gather(Operation operation, BlockPass pass, double[] result) {
        Communicator row = operation.all().row(a.layout().grid());
        Communicator column = operation.all().column(a.layout().grid());
        double[] terms = operation.defer(() -> sums(pass, used(pass.input())));
        double[] own = (pass.transposed() ? column : row).allReduce(terms, Reduction.SUM);
        List<double[]> shares = (pass.transposed() ? row : column).allGather(ArrayKind.DOUBLES, own);
        Blocking blocking = pass.output().blocking();
        int[] owners = pass.output().owners();
        int[] next = new int[shares.size()];
        for (int block = 0; block < owners.length; block++) {
            int count = parts * blocking.size(block);
            System.arraycopy(
                    shares.get(owners[block]), next[owners[block]], result, parts * blocking.offset(block), count);
            next[owners[block]] += count;
        }
    }

    /// All passes are queued before the first is awaited, so the host works beside the device.
    private void addUp(List<BlockPass> passes, double[] result) {
        try (Scope scope = new Scope()) {
            List<Supplier<double[]>> queued = passes.stream()
                    .map(pass -> start(scope, pass, used(pass.input())))
                    .toList();
            for (int nth = 0; nth < passes.size(); nth++) {
                addAt(passes.get(nth).output(), queued.get(nth).get(), result);
            }
        }
    }

    /// What this rank's blocks of a general matrix add to its rows, from only those elements of the vector that
    /// meet its block columns. It sends nothing.
    public static double[] ownTerms(Device device, OrientedBlocks a, double[] used, int parts) {
        return new WholeProduct(device, a, used, parts).sums(BlockPass.of(a).getFirst(), used);
    }

    /// What this rank's blocks add to its rows of the result.
    private double[] sums(BlockPass pass, double[] used) {
        try (Scope scope = new Scope()) {
            return start(scope, pass, used).get();
        }
    }

    /// Queues a pass, and returns what waits for its sums.
    private Supplier<double[]> start(Scope scope, BlockPass pass, double[] used) {
        int length = localLength(pass.output());
        int planes = a.layout().type().parts();
        long bytes = (long) Double.BYTES * length;
        VectorMultiplier multiplier =
                scope.own(pass.prepare(device, a.blocks(), parts, ElementType.DOUBLE, /* anyOrder= */ true));
        long x = scope.own(device.upload(MemorySegment.ofArray(used))).address();
        long y = scope.own(device.memory().allocate(planes * bytes)).address();
        for (int plane = 0; plane < planes; plane++) {
            multiplier.run(plane, x, y + plane * bytes);
        }
        return () -> {
            double[] total = device.downloadDoubles(y, length);
            for (int at = 0; pass.realSign() < 0 && at < length; at++) {
                total[at] = -total[at];
            }
            if (planes == 2) {
                addTimesI(pass.imaginarySign(), device.downloadDoubles(y + bytes, length), total);
            }
            return total;
        };
    }

    private int localLength(BlockAxis axis) {
        return parts
                * (isWhole(axis)
                        ? axis.blocking().length()
                        : IntStream.of(axis.sizes()).sum());
    }

    private static boolean isWhole(BlockAxis axis) {
        return axis.sizes().length == axis.blocking().count();
    }

    /// The elements of the vector that meet this rank's blocks.
    private double[] used(BlockAxis axis) {
        if (isWhole(axis)) {
            return vector;
        }
        double[] used = new double[localLength(axis)];
        for (int block = 0, at = 0; at < used.length; block++) {
            int count = parts * axis.sizes()[block];
            System.arraycopy(vector, parts * axis.blocking().offset(axis.global(block)), used, at, count);
            at += count;
        }
        return used;
    }

    private static void addTimesI(int sign, double[] pairs, double[] total) {
        for (int at = 0; at < pairs.length; at += 2) {
            total[at] -= sign * pairs[at + 1];
            total[at + 1] += sign * pairs[at];
        }
    }

    private void addAt(BlockAxis axis, double[] sums, double[] result) {
        for (int block = 0, at = 0; at < sums.length; block++) {
            int first = parts * axis.blocking().offset(axis.global(block));
            for (int end = at + parts * axis.sizes()[block]; at < end; at++) {
                result[first++] += sums[at];
            }
        }
    }
}
