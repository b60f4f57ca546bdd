package dev.cannonade.core.topology;

import dev.cannonade.core.natives.LibC;
import java.io.File;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/// HPL's colon lists, which give each rank of a node its GPU or its cores, and the binding to those cores.
public final class Affinity {
    private Affinity() {}

    /// Reads `0:1:2:3`.
    public static int[] parseGpus(String text) {
        if (!text.matches("\\d{1,4}(:\\d{1,4})*")) {
            throw new IllegalArgumentException("'" + text + "' is not a list of GPUs such as 0:1:2:3");
        }
        return Stream.of(text.split(":", -1)).mapToInt(Integer::parseInt).toArray();
    }

    /// Reads `0-15:16-31`. Older scripts list NUMA nodes, as in `0:0:1:1`; single numbers that repeat are read so.
    public static List<BitSet> parseCpus(String text, IntFunction<BitSet> cpusOfNumaNode) {
        List<String> entries = List.of(text.split(":", -1));
        boolean numa =
                text.matches("\\d{1,4}(:\\d{1,4})*") && Set.copyOf(entries).size() < entries.size();
        List<BitSet> cpus = entries.stream()
                .map(entry -> numa ? cpusOfNumaNode.apply(Integer.parseInt(entry)) : CpuList.parse(entry))
                .toList();
        if (cpus.stream().anyMatch(BitSet::isEmpty)) {
            throw new IllegalArgumentException("'%s' leaves a rank without %s; write lists of cores, as in 0-15:16-31"
                    .formatted(text, numa ? "a NUMA node that exists" : "cores"));
        }
        return cpus;
    }

    /// Binds the calling thread and those that it starts, or with `wholeProcess` every thread, to `cpus`.
    public static void bind(BitSet cpus, boolean wholeProcess) {
        BitSet before = Machine.ownCpus();
        if (!LibC.setAffinity(0, cpus) || !Machine.ownCpus().equals(cpus)) {
            LibC.setAffinity(0, before);
            throw new IllegalArgumentException(
                    "the CPU affinity asks for the cores %s, but not all of them exist on %s or belong to this job"
                            .formatted(CpuList.format(cpus), LibC.hostName()));
        }
        String[] threads = wholeProcess ? new File("/proc/self/task").list() : null;
        // A thread that has ended since needs no binding.
        Stream.ofNullable(threads)
                .flatMap(Stream::of)
                .forEach(thread -> LibC.setAffinity(Integer.parseInt(thread), cpus));
    }
}
