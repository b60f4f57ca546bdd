package dev.cannonade.comm.exchange;

import dev.cannonade.comm.collective.ArrayKind;
import dev.cannonade.comm.collective.Communicator;
import dev.cannonade.comm.exchange.Plan.Range;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Swaps the ranges of a work array in host memory. Both methods are collective.
record HostDelivery(Communicator all, Plan plan) {
    private static final int HEADER_BYTES = 3 * Integer.BYTES;

    /// A message on its way from `source` to `target`.
    private record Parcel(int source, int target, MemorySegment data) {}

    void pairwise(MemorySegment work) {
        all.exchange(segments(plan.sends(), work), segments(plan.receives(), work));
    }

    private static Map<Integer, MemorySegment> segments(List<Range> ranges, MemorySegment work) {
        return ranges.stream().collect(Collectors.toMap(Range::peer, range -> range.in(work)));
    }

    /// In the step for bit `b`, each rank passes on to the one `2^b` ahead all parcels whose remaining distance
    /// has that bit.
    void collective(MemorySegment work) {
        int rank = all.rank();
        int ranks = all.size();
        List<Parcel> held = plan.sends().stream()
                .map(range -> new Parcel(rank, range.peer(), range.in(work)))
                .toList();
        for (int hop = 1; hop < ranks; hop *= 2) {
            int bit = hop;
            Predicate<Parcel> leaves = parcel -> (Math.floorMod(parcel.target() - rank, ranks) & bit) != 0;
            byte[] arrived =
                    all.shift(ArrayKind.BYTES, wrap(held.stream().filter(leaves).toList()), hop);
            held = Stream.concat(held.stream().filter(leaves.negate()), unwrap(arrived).stream())
                    .toList();
        }
        Map<Integer, MemorySegment> targets = segments(plan.receives(), work);
        held.forEach(
                parcel -> Objects.requireNonNull(targets.get(parcel.source())).copyFrom(parcel.data()));
    }

    private static byte[] wrap(List<Parcel> parcels) {
        ByteBuffer out = ByteBuffer.allocate(Math.toIntExact(parcels.stream()
                .mapToLong(parcel -> HEADER_BYTES + parcel.data().byteSize())
                .sum()));
        for (Parcel parcel : parcels) {
            int bytes = (int) parcel.data().byteSize();
            out.putInt(parcel.source()).putInt(parcel.target()).putInt(bytes);
            MemorySegment.ofBuffer(out).copyFrom(parcel.data());
            out.position(out.position() + bytes);
        }
        return out.array();
    }

    private static List<Parcel> unwrap(byte[] message) {
        List<Parcel> parcels = new ArrayList<>();
        for (ByteBuffer in = ByteBuffer.wrap(message); in.hasRemaining(); ) {
            int source = in.getInt();
            int target = in.getInt();
            int bytes = in.getInt();
            parcels.add(new Parcel(source, target, MemorySegment.ofBuffer(in).asSlice(0, bytes)));
            in.position(in.position() + bytes);
        }
        return parcels;
    }
}
