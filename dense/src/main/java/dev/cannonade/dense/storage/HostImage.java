package dev.cannonade.dense.storage;

import dev.cannonade.comm.collective.Operation;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.memory.Host;

/// A rank's share of a matrix in host memory, where single elements can be added up before they go to the device.
public final class HostImage {
    private final Device device;
    private final Share target;
    private final long address;

    /// Starts an image of zeros, which lasts until the operation ends. Collective.
    public HostImage(Operation operation, Device device, Share target) {
        this.device = device;
        this.target = target;
        long bytes = Double.BYTES * target.tile().elements();
        address = operation
                .obtain(() -> operation.scope().own(device.hostMemory().allocate(bytes)))
                .address();
        Host.zero(address, bytes);
    }

    private long place(int localRow, int localCol) {
        return (long) localCol * target.tile().rows() + localRow;
    }

    /// Adds to an element of the matrix that this rank holds.
    public void add(int row, int col, double value) {
        long place = place(target.localRow(row), target.localCol(col));
        Host.setDouble(address, place, Host.getDouble(address, place) + value);
    }

    /// Sets such an element. Unlike a sum, that keeps the sign of a zero.
    public void set(int row, int col, double value) {
        Host.setDouble(address, place(target.localRow(row), target.localCol(col)), value);
    }

    /// Overwrites the share.
    public void upload() {
        Staging.fill(device, target.tile(), (row, col) -> Host.getDouble(address, place(row, col)));
    }
}
