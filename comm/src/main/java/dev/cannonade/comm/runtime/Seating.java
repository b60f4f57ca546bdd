package dev.cannonade.comm.runtime;

import dev.cannonade.comm.collective.Operation;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.device.cpu.CpuDevice;
import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.core.device.cuda.CudaDriver;
import dev.cannonade.core.settings.Warnings;
import dev.cannonade.core.topology.CpuList;
import dev.cannonade.core.topology.Gpu;
import dev.cannonade.core.topology.Machine;
import dev.cannonade.core.topology.Placement;
import dev.cannonade.core.topology.Seat;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/// Where every rank of a job sits.
///
/// @param seats what each rank can use, by rank
/// @param gpus the GPU of each rank; empty if the job runs on CPUs
/// @param reason why the job is on this kind of device
public record Seating(List<Seat> seats, List<Gpu> gpus, String reason) {
    /// What is left of a node's memory goes to the Java heap, MPI and the system.
    private static final double HOST_SHARE = 0.7;

    /// Learns every rank's seat, and chooses the devices. Collective.
    static Seating agree(Operation operation, ContextOptions options) {
        DeviceKind wanted = options.deviceKind();
        CudaDriver.Probe probe =
                wanted == DeviceKind.CPU ? new CudaDriver.Probe(List.of(), false, "") : CudaDriver.probe();
        List<Seat> seats = operation.all().allGather(encode(Machine.seat(probe.gpus()))).stream()
                .map(Seating::decode)
                .toList();
        if (wanted == DeviceKind.CPU) {
            return new Seating(seats, List.of(), "it was asked for");
        }
        OptionalInt lacking = IntStream.range(0, seats.size())
                .filter(rank -> seats.get(rank).gpus().isEmpty())
                .findFirst();
        if (lacking.isEmpty()) {
            String reason = wanted == DeviceKind.GPU ? "it was asked for" : "every rank has one";
            return new Seating(seats, operation.obtain(() -> place(seats, options.gpuOrdinals())), reason);
        }
        int rank = lacking.getAsInt();
        String obstacle =
                "on %s, %s".formatted(seats.get(rank).host(), operation.all().broadcast(probe.obstacle(), rank));
        operation.attempt(() -> {
            if (wanted == DeviceKind.GPU) {
                throw new IllegalArgumentException(
                        "a GPU was asked for, but " + obstacle + "; the device cpu or auto runs without one");
            }
        });
        if (probe.driverPresent()) {
            Warnings.once("gpu-unused", "computing on the CPU, because " + obstacle);
        }
        return new Seating(seats, List.of(), obstacle);
    }

    /// Chooses the GPU of every rank, node by node.
    public static List<Gpu> place(List<Seat> seats, Optional<List<Integer>> affinity) {
        Gpu[] chosen = new Gpu[seats.size()];
        IntStream.range(0, seats.size())
                .boxed()
                .collect(Collectors.groupingBy(rank -> seats.get(rank).host()))
                .values()
                .forEach(ranks -> {
                    List<Seat> node = ranks.stream().map(seats::get).toList();
                    List<Gpu> gpus = affinity.map(ordinals -> Placement.gpus(node, ordinals))
                            .orElseGet(() -> Placement.gpus(node));
                    IntStream.range(0, ranks.size()).forEach(local -> chosen[ranks.get(local)] = gpus.get(local));
                });
        return List.of(chosen);
    }

    /// The ranks on the same node as `rank`, itself included, rising.
    public List<Integer> neighbours(int rank) {
        String host = seats.get(rank).host();
        return IntStream.range(0, seats.size())
                .filter(other -> seats.get(other).host().equals(host))
                .boxed()
                .toList();
    }

    /// The number of a rank among those of its node.
    public int localRank(int rank) {
        return neighbours(rank).indexOf(rank);
    }

    /// The ranks that use the same GPU as `rank`, itself included.
    public int sharers(int rank) {
        return (int) gpus.stream()
                .filter(gpu -> gpu.uuid().equals(gpus.get(rank).uuid()))
                .count();
    }

    /// Opens the device of `rank`.
    Device openDevice(int rank, ContextOptions options) {
        List<Seat> node = neighbours(rank).stream().map(seats::get).toList();
        long hostBudget = (long) (HOST_SHARE * Machine.memoryBytes() / node.size());
        if (gpus.isEmpty()) {
            int threads = options.threadCount().orElseGet(() -> Placement.threads(node, localRank(rank)));
            return new CpuDevice(threads, options.budget().orElse(hostBudget));
        }
        OptionalLong budget = options.budget().map(OptionalLong::of).orElse(OptionalLong.empty());
        return new CudaDevice(gpus.get(rank), sharers(rank), budget, hostBudget);
    }

    private static String encode(Seat seat) {
        StringJoiner lines = new StringJoiner("\n");
        lines.add(String.join("\t", seat.host(), CpuList.format(seat.cpus()), Integer.toString(seat.cpuQuota())));
        seat.gpus()
                .forEach(gpu -> lines.add(
                        String.join("\t", gpu.uuid(), gpu.name(), gpu.pciAddress(), CpuList.format(gpu.nearCpus()))));
        return lines.toString();
    }

    private static Seat decode(String text) {
        List<String[]> lines = text.lines().map(line -> line.split("\t", -1)).toList();
        List<Gpu> gpus = new ArrayList<>();
        for (String[] gpu : lines.subList(1, lines.size())) {
            gpus.add(new Gpu(gpus.size(), gpu[0], gpu[1], gpu[2], CpuList.parse(gpu[3])));
        }
        String[] first = lines.getFirst();
        return new Seat(first[0], CpuList.parse(first[1]), Integer.parseInt(first[2]), gpus);
    }
}
