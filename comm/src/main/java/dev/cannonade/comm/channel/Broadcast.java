package dev.cannonade.comm.channel;

import java.util.List;
import java.util.function.BiFunction;

/// Sends device memory from one rank to some others, such as its process row.
///
/// The root gives each of the others one piece, and they pass the pieces to each other. So no rank sends more than
/// the data once, however many there are.
public final class Broadcast {
    /// Below this, a second round of messages costs more than the root's copies.
    private static final long SPLIT_BYTES = 64 << 10;

    private Broadcast() {}

    /// Starts the broadcast. All `members`, of whom `root` and `rank` are two, call it in the same order.
    public static Channel.Transfer start(
            Channel channel, List<Integer> members, int rank, int root, long address, long bytes) {
        List<Integer> others = members.stream().filter(member -> member != root).toList();
        boolean split = bytes >= SPLIT_BYTES && others.size() > 1;
        long piece = Math.ceilDiv(bytes, 256L * Math.max(1, others.size())) * 256;
        BiFunction<Integer, Integer, Message> share = (holder, peer) -> {
            long start = split ? Math.min(bytes, others.indexOf(holder) * piece) : 0;
            return new Message(peer, address, bytes).part(start, split ? piece : bytes);
        };
        if (rank == root) {
            return channel.start(
                    others.stream().map(other -> share.apply(other, other)).toList(), List.of());
        }
        Channel.Transfer first = channel.start(List.of(), List.of(share.apply(rank, root)));
        if (!split) {
            return first;
        }
        List<Integer> peers = others.stream().filter(other -> other != rank).toList();
        // The channel runs its exchanges in order, so this one finds the piece there.
        Channel.Transfer second = channel.start(
                peers.stream().map(peer -> share.apply(rank, peer)).toList(),
                peers.stream().map(peer -> share.apply(peer, peer)).toList());
        return () -> {
            first.await();
            second.await();
        };
    }
}
