package dev.cannonade.comm.channel;

import dev.cannonade.comm.collective.Group;
import dev.cannonade.comm.collective.Group.Lane;
import dev.cannonade.comm.collective.Group.Pending;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/// Empty messages on the wire, around transfers that another library makes. That library would wait for ever for a
/// rank that has left, and the wire does not.
public record Handshake(Group group) {
    private static final MemorySegment NOTHING = MemorySegment.ofArray(new byte[0]);

    /// Signals the peer of each message in `signalled`, and waits for a signal from the peer of each in `awaited`.
    public void signal(List<Message> signalled, List<Message> awaited) {
        List<Pending> pending = new ArrayList<>();
        awaited.forEach(message -> pending.add(group.receive(Lane.DATA, NOTHING, message.peer())));
        signalled.forEach(message -> pending.add(group.send(Lane.DATA, NOTHING, message.peer())));
        group.await(pending);
    }

    /// Waits until the data of `receives` is `delivered`, then exchanges receipts. So a sender stays until its
    /// data has arrived, and one that leaves earlier has failed.
    public void complete(BooleanSupplier delivered, List<Message> sends, List<Message> receives) {
        List<Pending> receipts = sends.stream()
                .map(message -> group.receive(Lane.DATA, NOTHING, message.peer()))
                .collect(Collectors.toCollection(ArrayList::new));
        group.awaitOutside(delivered, receives.stream().map(Message::peer).toList(), receipts);
        receives.forEach(message -> receipts.add(group.send(Lane.DATA, NOTHING, message.peer())));
        group.await(receipts);
    }
}
