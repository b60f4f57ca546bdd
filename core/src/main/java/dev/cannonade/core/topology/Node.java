package dev.cannonade.core.topology;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// The state of a node's network and of its path from GPUs to that network.
///
/// @param adapters the InfiniBand, RoCE, Omni-Path or Slingshot adapters that are up
/// @param adapterInUse whether this process has one of them open
/// @param peerMemory whether a peer-memory module such as `nvidia-peermem` is loaded
/// @param redirectingBridges the PCI bridges above the GPUs that have ACS on, as far as this user may read them
/// @param launcherCpus the cores that the process above this one may use
public record Node(
        List<String> adapters,
        boolean adapterInUse,
        boolean peerMemory,
        List<String> redirectingBridges,
        BitSet launcherCpus) {
    private static final int FIRST_EXTENDED_CAPABILITY = 0x100;
    private static final int ACS_CAPABILITY = 0x000d;
    private static final int ACS_CONTROL_OFFSET = 6;
    private static final int ACS_REQUEST_REDIRECT = 1 << 2;

    /// Reads the kernel's files under `root`, which is `/` except in tests.
    public static Node read(Path root, List<Gpu> gpus) {
        Stream<Path> verbs = list(root.resolve("sys/class/infiniband"))
                .filter(adapter -> list(adapter.resolve("ports"))
                        .anyMatch(port -> Machine.read(port.resolve("state")).endsWith(" ACTIVE")));
        List<String> adapters = Stream.concat(verbs, list(root.resolve("sys/class/cxi")))
                .map(Node::name)
                .sorted()
                .toList();
        boolean inUse = list(root.resolve("proc/self/fd"))
                .map(Node::target)
                .anyMatch(file -> file.matches("/dev/(infiniband/|hfi1|cxi).*"));
        boolean peerMemory = Stream.of("nvidia_peermem", "nv_peer_mem", "efa_nv_peermem")
                .anyMatch(module -> Files.exists(root.resolve("sys/module").resolve(module)));
        List<String> bridges = gpus.stream()
                .flatMap(gpu -> bridgesAbove(root.resolve("sys/bus/pci/devices").resolve(gpu.pciAddress())))
                .filter(bridge -> redirects(bridge.resolve("config")))
                .map(Node::name)
                .distinct()
                .sorted()
                .toList();
        String parent = ProcessHandle.current()
                .parent()
                .map(process -> Long.toString(process.pid()))
                .orElse("self");
        return new Node(
                adapters,
                inUse,
                peerMemory,
                bridges,
                Machine.allowedCpus(root.resolve("proc").resolve(parent)));
    }

    private static Stream<Path> list(Path folder) {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.toList().stream();
        } catch (IOException | UncheckedIOException absent) {
            return Stream.empty();
        }
    }

    private static String name(Path path) {
        return String.valueOf(path.getFileName());
    }

    private static String target(Path link) {
        try {
            return Files.readSymbolicLink(link).toString();
        } catch (IOException closed) {
            return "";
        }
    }

    private static Stream<Path> bridgesAbove(Path device) {
        try {
            Path real = device.toRealPath();
            return IntStream.range(1, real.getNameCount())
                    .mapToObj(depth -> Path.of("/").resolve(real.subpath(0, depth)));
        } catch (IOException absent) {
            return Stream.empty();
        }
    }

    /// Walks the extended capabilities of a PCI configuration space. Only root can read that far.
    private static boolean redirects(Path config) {
        ByteBuffer space;
        try {
            space = ByteBuffer.wrap(Files.readAllBytes(config)).order(ByteOrder.LITTLE_ENDIAN);
        } catch (IOException absent) {
            return false;
        }
        BitSet seen = new BitSet();
        for (int at = FIRST_EXTENDED_CAPABILITY;
                at > 0 && at + 8 <= space.limit() && !seen.get(at);
                at = (space.getInt(at) >>> 20) & ~3) {
            seen.set(at);
            if (space.getShort(at) == ACS_CAPABILITY) {
                return (space.getShort(at + ACS_CONTROL_OFFSET) & ACS_REQUEST_REDIRECT) != 0;
            }
        }
        return false;
    }
}
