package dev.cannonade.core.topology;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodeTest {
    @TempDir
    Path root;

    private void write(String file, byte[] bytes) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.write(root.resolve(file), bytes);
    }

    /** A configuration space with an error-reporting capability, and then ACS with this control word. */
    private static byte[] bridge(int acsControl) {
        return ByteBuffer.allocate(4096)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(0x100, 0x148 << 20 | 0x10001)
                .putInt(0x148, 0x1000d)
                .putShort(0x14e, (short) acsControl)
                .array();
    }

    @Test
    void readsAdaptersModulesAndBridges() throws IOException {
        write("sys/class/infiniband/mlx5_0/ports/1/state", "4: ACTIVE\n".getBytes(US_ASCII));
        write("sys/class/infiniband/mlx5_1/ports/1/state", "1: DOWN\n".getBytes(US_ASCII));
        write("sys/module/nvidia_peermem/version", new byte[0]);
        String upper = "sys/devices/pci0000:00/0000:00:01.0";
        write(upper + "/config", bridge(0x1d));
        write(upper + "/0000:01:00.0/config", bridge(0));
        write(upper + "/0000:01:00.0/0000:02:00.0/config", new byte[64]);
        Files.createSymbolicLink(
                Files.createDirectories(root.resolve("sys/bus/pci/devices")).resolve("0000:02:00.0"),
                root.resolve(upper + "/0000:01:00.0/0000:02:00.0"));
        Files.createSymbolicLink(
                Files.createDirectories(root.resolve("proc/self/fd")).resolve("7"), Path.of("/dev/infiniband/uverbs0"));

        assertThat(Node.read(root, List.of(new Gpu(0, "gpu", "H100", "0000:02:00.0", new BitSet()))))
                .isEqualTo(new Node(List.of("mlx5_0"), true, true, List.of("0000:00:01.0"), new BitSet()));
    }

    @Test
    void aBareMachineHasNothing() {
        assertThat(Node.read(root, List.of())).isEqualTo(new Node(List.of(), false, false, List.of(), new BitSet()));
    }
}
