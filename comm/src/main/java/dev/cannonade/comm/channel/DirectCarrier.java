package dev.cannonade.comm.channel;

import dev.cannonade.comm.Transport;
import dev.cannonade.comm.collective.Group;
import dev.cannonade.comm.collective.Group.Lane;
import dev.cannonade.comm.collective.Group.Pending;
import dev.cannonade.core.device.Device;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/// Copies between ranks of one process: the sender tells its address, and the receiver's device pulls from it.
public record DirectCarrier(Group group, Device device) implements Carrier {
    @Override
    public Transport transport() {
        return Transport.DIRECT;
    }

    @Override
    public void exchange(List<Message> sends, List<Message> receives) {
        List<Pending> pending = new ArrayList<>();
        for (Message message : sends) {
            pending.add(group.send(Lane.DATA, MemorySegment.ofArray(new long[] {message.address()}), message.peer()));
        }
        long[] source = new long[1];
        for (Message message : receives) {
            group.await(group.receive(Lane.DATA, MemorySegment.ofArray(source), message.peer()));
            device.transfer().copy(source[0], message.address(), message.bytes());
        }
        device.transfer().finish();
        group.await(pending);
        new Handshake(group).signal(receives, sends);
    }
}
