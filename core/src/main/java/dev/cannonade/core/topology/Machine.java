package dev.cannonade.core.topology;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.management.OperatingSystemMXBean;
import dev.cannonade.core.natives.LibC;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;

/// Reads the state of the node that this process runs on.
public final class Machine {
    private static final String ALLOWED = "Cpus_allowed_list:";

    private Machine() {}

    /// What this process can use, given the GPUs that it sees.
    public static Seat seat(List<Gpu> gpus) {
        int quota = Runtime.getRuntime().availableProcessors();
        String cpus = read(Path.of("/proc/self/status"))
                .lines()
                .filter(line -> line.startsWith(ALLOWED))
                .map(line -> line.substring(ALLOWED.length()))
                .findFirst()
                .orElse("0-" + (quota - 1));
        return new Seat(LibC.hostName(), CpuList.parse(cpus), quota, gpus);
    }

    /// The cores on the socket of a PCI device, or none if the kernel does not say.
    public static BitSet cpusNear(String pciAddress) {
        return CpuList.parse(read(Path.of("/sys/bus/pci/devices", pciAddress, "local_cpulist")));
    }

    /// The memory of the node, or of the control group if that has less.
    public static long memoryBytes() {
        return ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getTotalMemorySize();
    }

    /// The text of a file of the kernel's, or nothing if it cannot be read.
    public static String read(Path file) {
        try {
            return Files.readString(file, ISO_8859_1).strip();
        } catch (IOException absent) {
            return "";
        }
    }
}
