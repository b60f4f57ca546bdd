package dev.cannonade.comm.runtime;

import dev.cannonade.comm.Backend;
import dev.cannonade.comm.Transport;
import dev.cannonade.comm.channel.Carrier;
import dev.cannonade.comm.channel.DirectCarrier;
import dev.cannonade.comm.channel.StagedCarrier;
import dev.cannonade.comm.channel.WireCarrier;
import dev.cannonade.comm.collective.Group;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.device.Device;

/// Chooses the transport of a context.
final class Carriers {
    private Carriers() {}

    /// Opens the carrier that was asked for, or the best one. Local; every rank decides alike.
    static Carrier open(Transport wanted, Group group, Device device) {
        boolean oneProcess = group.endpoint().wire().backend() == Backend.THREADS;
        if (wanted == Transport.DIRECT && !oneProcess) {
            throw new IllegalArgumentException(
                    "the transport direct needs ranks that are threads of one JVM; use auto");
        }
        boolean onGpu = device.kind() == DeviceKind.GPU;
        if (wanted == Transport.DIRECT || (wanted == Transport.AUTO && oneProcess && onGpu)) {
            return new DirectCarrier(group, device);
        }
        return onGpu && group.size() > 1
                ? new StagedCarrier(group, device, StagedCarrier.CHUNK_BYTES)
                : new WireCarrier(Transport.HOST, group);
    }
}
