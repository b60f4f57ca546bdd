package dev.cannonade.sparse.block.cannon;

import dev.cannonade.comm.channel.Message;
import dev.cannonade.comm.collective.ArrayKind;
import dev.cannonade.comm.collective.Communicator;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.memory.Buffer;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.sparse.block.kernel.BlockKernels;
import dev.cannonade.sparse.block.kernel.Moves;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.Places;
import dev.cannonade.sparse.block.storage.Shape;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/// The panels of one operand that pass through a process row (for A) or a process column (for B).
///
/// Each member of the ring stores a run of slices, and knows the index of all. It reads its own blocks where they
/// are. Another member's panel arrives with its blocks end to end, in row order, in one of two slots.
final class PanelRing {
    private final Device device;
    private final int member;
    private final int members;
    private final int perMember;
    private final List<Panel> panels = new ArrayList<>();
    private final Blocks index;
    private final List<Buffer> inSlots = new ArrayList<>();
    private long outSlot;
    private int arrivals;

    /// For each own slice, the device's list of the moves that pack it into the slot for sending.
    private final List<Buffer> packing = new ArrayList<>();

    /// This rank's blocks, with each one's place in the ring's index, and its slice.
    record Own(Blocks blocks, Places places, int[] slices, boolean withNorms) {}

    /// One slice: its blocks' places in row order, their offsets when packed, and their norms if the product has a
    /// filter.
    private record Panel(Places places, long[] offsets, double[] norms) {
        long bytes() {
            return offsets[places.count()];
        }

        /// The first block in `row` or after it.
        int firstFrom(int row) {
            int low = 0;
            for (int high = places.count(); low < high; ) {
                int middle = (low + high) >>> 1;
                if (places.rows()[middle] < row) {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            return low;
        }
    }

    /// Shares the index around `ring`, and reserves the slots in the operation's scope. Collective over all ranks.
    PanelRing(Device device, Operation operation, Communicator ring, Own own, Shape shape, int slices) {
        this.device = device;
        member = ring.rank();
        members = ring.size();
        perMember = slices / members;
        int[] bySlice = Places.sortedBy(
                own.slices(), slices, IntStream.range(0, own.slices().length).toArray());
        int[] starts = Places.starts(own.slices(), slices);
        IntFunction<IntStream> blocksOf = slice -> Arrays.stream(bySlice, starts[slice], starts[slice + 1]);
        share(ring, own, shape, blocksOf);
        long[] stored = own.blocks().addresses();
        IntFunction<long[]> addresses = slice -> isOwn(slice)
                ? blocksOf.apply(slice).mapToLong(block -> stored[block]).toArray()
                : Arrays.copyOf(
                        panels.get(slice).offsets(), panels.get(slice).places().count());
        index = operation.obtain(() -> {
            if (members > 1) {
                reserveSlots(operation.scope(), shape, addresses);
            }
            return uploadIndex(operation.scope(), shape, addresses, own.withNorms());
        });
    }

    private boolean isOwn(int slice) {
        return slice / perMember == member;
    }

    private void share(Communicator ring, Own own, Shape shape, IntFunction<IntStream> blocksOf) {
        double[] norms = device.downloadDoubles(
                own.blocks().normArray(), own.withNorms() ? own.blocks().count() : 0);
        Panel[] bySlice = new Panel[members * perMember];
        for (int nth = 0; nth < perMember; nth++) {
            int[] blocks = blocksOf.apply(member * perMember + nth).toArray();
            List<int[]> rows = ring.allGather(
                    ArrayKind.INTS,
                    IntStream.of(blocks)
                            .map(block -> own.places().rows()[block])
                            .toArray());
            List<int[]> cols = ring.allGather(
                    ArrayKind.INTS,
                    IntStream.of(blocks)
                            .map(block -> own.places().cols()[block])
                            .toArray());
            List<double[]> theirNorms = own.withNorms()
                    ? ring.allGather(
                            ArrayKind.DOUBLES,
                            IntStream.of(blocks)
                                    .mapToDouble(block -> norms[block])
                                    .toArray())
                    : Collections.nCopies(members, norms);
            for (int other = 0; other < members; other++) {
                Places places = new Places(rows.get(other), cols.get(other));
                bySlice[other * perMember + nth] = new Panel(places, places.offsets(shape), theirNorms.get(other));
            }
        }
        panels.addAll(List.of(bySlice));
    }

    private void reserveSlots(Scope scope, Shape shape, IntFunction<long[]> addresses) {
        for (int slot = 0; slot < Math.min(2, panels.size() - perMember); slot++) {
            inSlots.add(scope.own(device.memory().allocate(largestPanel(slice -> !isOwn(slice)))));
        }
        outSlot = scope.own(device.memory().allocate(largestPanel(this::isOwn))).address();
        for (int slice = member * perMember; isOwn(slice); slice++) {
            Panel panel = panels.get(slice);
            long[] from = addresses.apply(slice);
            Moves moves = new Moves();
            for (int block = 0; block < from.length; block++) {
                moves.add(
                        from[block],
                        outSlot + panel.offsets()[block],
                        shape.rowSizes()[panel.places().rows()[block]],
                        shape.colSizes()[panel.places().cols()[block]]);
            }
            packing.add(scope.own(moves.upload(device)));
        }
    }

    private long largestPanel(IntPredicate among) {
        return IntStream.range(0, panels.size())
                .filter(among)
                .mapToLong(slice -> panels.get(slice).bytes())
                .max()
                .orElse(0);
    }

    private Blocks uploadIndex(Scope scope, Shape shape, IntFunction<long[]> addresses, boolean withNorms) {
        Places places = Places.concat(panels.stream().map(Panel::places).toList());
        int[] order = places.order(shape);
        long[] all = IntStream.range(0, panels.size())
                .mapToObj(addresses)
                .flatMapToLong(LongStream::of)
                .toArray();
        Blocks blocks = scope.own(Blocks.indexing(device, shape, places, order, all));
        if (withNorms) {
            double[] norms = panels.stream()
                    .flatMapToDouble(panel -> DoubleStream.of(panel.norms()))
                    .toArray();
            double[] sorted =
                    IntStream.of(order).mapToDouble(place -> norms[place]).toArray();
            blocks.ensureNorms(address -> device.compute().upload(MemorySegment.ofArray(sorted), address));
        }
        return blocks;
    }

    Blocks index() {
        return index;
    }

    /// Packs what another member needs from this one, and appends the messages of one tick, in which member `m`,
    /// the rank `rankOf(m)`, needs the rows `firstRow` to `endRow - 1` of the slice `needs(m)`.
    ///
    /// @return what to add to the addresses in the index, for the slice that this member needs
    long shift(
            IntUnaryOperator needs,
            IntUnaryOperator rankOf,
            int firstRow,
            int endRow,
            List<Message> sends,
            List<Message> receives) {
        int wanted = needs.applyAsInt(member);
        if (isOwn(wanted)) {
            return 0;
        }
        int taker = IntStream.range(0, members)
                .filter(other -> isOwn(needs.applyAsInt(other)))
                .findFirst()
                .orElseThrow();
        int given = needs.applyAsInt(taker);
        Panel out = panels.get(given);
        int first = out.firstFrom(firstRow);
        long moves = packing.get(given % perMember).address() + (long) first * Moves.BYTES;
        BlockKernels.of(device).move(Moves.Kind.COPY, index.shape().type(), moves, out.firstFrom(endRow) - first);
        sends.add(rowsOf(out, firstRow, endRow, rankOf.applyAsInt(taker), outSlot));

        long inSlot = inSlots.get(arrivals++ % inSlots.size()).address();
        receives.add(rowsOf(panels.get(wanted), firstRow, endRow, rankOf.applyAsInt(wanted / perMember), inSlot));
        return inSlot;
    }

    private static Message rowsOf(Panel panel, int firstRow, int endRow, int peer, long slot) {
        long start = panel.offsets()[panel.firstFrom(firstRow)];
        return new Message(peer, slot + start, panel.offsets()[panel.firstFrom(endRow)] - start);
    }
}
