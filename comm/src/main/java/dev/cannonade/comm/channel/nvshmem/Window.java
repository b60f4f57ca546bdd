package dev.cannonade.comm.channel.nvshmem;

import dev.cannonade.comm.collective.ArrayKind;
import dev.cannonade.comm.collective.Endpoint;
import dev.cannonade.comm.collective.Group;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.core.natives.LibC;
import dev.cannonade.core.topology.Gpu;
import java.util.BitSet;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The one symmetric window of this process. NVSHMEM starts once, on one GPU, and its allocations wait for all
/// ranks; so the window is made then, and contexts take lanes of it. It lasts until the process ends.
///
/// A lane is a slot for chunks going out, one for those coming in, and a signal.
public final class Window {
    static final long CHUNK_BYTES = 16L << 20;

    private static final int LANES = 4;
    private static final long LANE_BYTES = 2 * CHUNK_BYTES + 256;
    private static @Nullable Window open;

    private final Endpoint endpoint;
    private final Gpu gpu;
    private final long address;
    private final BitSet taken = new BitSet();

    private Window(Endpoint endpoint, Gpu gpu, long address) {
        this.endpoint = endpoint;
        this.gpu = gpu;
        this.address = address;
    }

    /// Why `group` cannot have a lane on this rank, if it cannot.
    public static synchronized Optional<String> obstacle(Group group, Gpu gpu) {
        if (open == null) {
            return group.size() == group.endpoint().wire().size()
                    ? Optional.empty()
                    : Optional.of("it can start only in a context of all ranks; choose it for the parent context");
        }
        if (!open.endpoint.equals(group.endpoint()) || !open.gpu.equals(gpu)) {
            return Optional.of("it has started on another communicator or GPU, and can start only once in a process");
        }
        return open.taken.cardinality() < LANES
                ? Optional.empty()
                : Optional.of("it serves " + LANES + " open contexts at most; close one");
    }

    /// The window, for a group that has no [#obstacle]. Collective.
    static synchronized Window open(Operation operation, Group group, CudaDevice device, boolean oneHost) {
        if (open == null) {
            if (oneHost) {
                LibC.setenvIfUnset("NVSHMEM_REMOTE_TRANSPORT", "none");
                LibC.setenvIfUnset("NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME", "lo");
            }
            LibC.setenvIfUnset("NVSHMEM_SYMMETRIC_SIZE", "256M");
            LibC.setenvIfUnset("NVSHMEM_DISABLE_NCCL", "1");
            byte[] made =
                    operation.obtain(() -> group.rank() == 0 ? Nvshmem.uniqueId(device) : new byte[Nvshmem.ID_BYTES]);
            byte[] id = operation.all().broadcast(ArrayKind.BYTES, made, 0);
            operation.attempt(() -> Nvshmem.start(device, id, group.rank(), group.size()));
            open = new Window(
                    group.endpoint(),
                    device.gpu(),
                    operation.obtain(() -> Nvshmem.allocate(device, LANES * LANE_BYTES)));
        }
        return open;
    }

    int takeLane() {
        synchronized (Window.class) {
            int lane = taken.nextClearBit(0);
            if (lane >= LANES) {
                throw new IllegalStateException("NVSHMEM serves " + LANES + " open contexts at most; close one");
            }
            taken.set(lane);
            return lane;
        }
    }

    void freeLane(int lane) {
        synchronized (Window.class) {
            taken.clear(lane);
        }
    }

    long outSlot(int lane) {
        return address + lane * LANE_BYTES;
    }

    long inSlot(int lane) {
        return outSlot(lane) + CHUNK_BYTES;
    }

    long signal(int lane) {
        return inSlot(lane) + CHUNK_BYTES;
    }
}
