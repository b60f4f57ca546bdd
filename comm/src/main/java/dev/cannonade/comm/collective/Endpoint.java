package dev.cannonade.comm.collective;

import dev.cannonade.comm.backend.Wire;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// One rank's end of a wire, shared by all of its groups. It numbers them, and sorts the farewells that arrive.
///
/// A message is tagged with the *receiver's* number for the group, so ranks need not agree on numbers.
public final class Endpoint {
    private static final long DRAIN_REST_NANOS = 500_000;

    private final Wire wire;
    private final Map<Integer, Map<Integer, Farewell>> farewellsByGroup = new HashMap<>();
    private final Map<Integer, Farewell> exits = new HashMap<>();
    private final Set<Group> groups = ConcurrentHashMap.newKeySet();
    private final Group root;
    private final AtomicInteger operations = new AtomicInteger();
    private int nextNumber;

    /// Takes over `wire`.
    public Endpoint(Wire wire) {
        this.wire = wire;
        root = new Group(this, wire.rank(), IntStream.range(0, wire.size()).toArray(), new int[wire.size()]);
        reserveNumber();
    }

    /// The wire.
    public Wire wire() {
        return wire;
    }

    /// A new group of all ranks. Collective.
    public Group newGroup() {
        synchronized (root) {
            return new Communicator(root, _ -> {}).split(0);
        }
    }

    /// Whether a collective operation is under way on some thread.
    public boolean isBusy() {
        return operations.get() > 0;
    }

    AtomicInteger operations() {
        return operations;
    }

    /// Numbers go round, so that a late farewell is long gone before its number comes again.
    synchronized int reserveNumber() {
        int count = wire.maxTag() / Group.Lane.values().length;
        if (farewellsByGroup.size() >= count) {
            throw new IllegalStateException("this MPI has tags for only " + count + " open contexts; close some");
        }
        while (farewellsByGroup.containsKey(nextNumber)) {
            nextNumber = (nextNumber + 1) % count;
        }
        int number = nextNumber;
        nextNumber = (number + 1) % count;
        farewellsByGroup.put(number, new HashMap<>());
        return number;
    }

    void register(Group group) {
        groups.add(group);
    }

    synchronized void release(Group group, int number) {
        groups.remove(group);
        farewellsByGroup.remove(number);
    }

    /// The farewell of the rank `sender` to a group, if it has come.
    synchronized @Nullable Farewell farewell(int group, int sender) {
        collect();
        Farewell toGroup = farewellsByGroup.getOrDefault(group, Map.of()).get(sender);
        return toGroup != null ? toGroup : exits.get(sender);
    }

    private void collect() {
        for (byte[] notice = wire.pollNotice(); notice != null; notice = wire.pollNotice()) {
            Farewell farewell = Farewell.decode(notice);
            Map<Integer, Farewell> heard =
                    farewell.group() == Farewell.ALL_GROUPS ? exits : farewellsByGroup.get(farewell.group());
            if (heard != null) {
                heard.put(farewell.sender(), farewell);
            }
        }
    }

    /// Leaves every group, for good. Does not wait.
    public void exit(String cause) {
        List.copyOf(groups).forEach(group -> group.leave(cause));
        byte[] notice = new Farewell(Farewell.ALL_GROUPS, wire.rank(), new long[Farewell.COUNTERS], cause).encode();
        for (int peer = 0; peer < wire.size(); peer++) {
            if (peer != wire.rank()) {
                wire.sendNotice(notice, peer);
            }
        }
    }

    /// Waits until every other rank has called [#exit], after which no notice is left on the wire.
    public void awaitOthers() {
        while (!allHaveExited()) {
            LockSupport.parkNanos(DRAIN_REST_NANOS);
        }
    }

    private synchronized boolean allHaveExited() {
        collect();
        return exits.size() == wire.size() - 1;
    }
}
