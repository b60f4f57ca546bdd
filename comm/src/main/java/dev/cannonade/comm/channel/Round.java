package dev.cannonade.comm.channel;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntUnaryOperator;

/// At most one chunk out and one in. A carrier with fixed buffers moves an exchange as a series of these.
public record Round(List<Message> out, List<Message> in) {
    /// Cuts an exchange into rounds, in an order that cannot deadlock: by distance around the ring of ranks, so
    /// that while a rank sends `d` ahead, that rank receives from `d` behind.
    public static List<Round> of(List<Message> sends, List<Message> receives, int rank, int ranks, long chunkBytes) {
        Map<Integer, ArrayDeque<Message>> outs = chunks(sends, peer -> Math.floorMod(peer - rank, ranks), chunkBytes);
        Map<Integer, ArrayDeque<Message>> ins = chunks(receives, peer -> Math.floorMod(rank - peer, ranks), chunkBytes);
        Set<Integer> distances = new TreeSet<>(outs.keySet());
        distances.addAll(ins.keySet());
        List<Round> rounds = new ArrayList<>();
        for (int distance : distances) {
            ArrayDeque<Message> out = outs.getOrDefault(distance, new ArrayDeque<>());
            ArrayDeque<Message> in = ins.getOrDefault(distance, new ArrayDeque<>());
            while (!out.isEmpty() || !in.isEmpty()) {
                rounds.add(new Round(take(out), take(in)));
            }
        }
        return rounds;
    }

    private static List<Message> take(ArrayDeque<Message> chunks) {
        return chunks.isEmpty() ? List.of() : List.of(chunks.remove());
    }

    private static Map<Integer, ArrayDeque<Message>> chunks(
            List<Message> messages, IntUnaryOperator distance, long chunkBytes) {
        Map<Integer, ArrayDeque<Message>> byDistance = new HashMap<>();
        for (Message message : messages) {
            for (long offset = 0; offset < message.bytes(); offset += chunkBytes) {
                byDistance
                        .computeIfAbsent(distance.applyAsInt(message.peer()), _ -> new ArrayDeque<>())
                        .add(message.part(offset, chunkBytes));
            }
        }
        return byDistance;
    }
}
