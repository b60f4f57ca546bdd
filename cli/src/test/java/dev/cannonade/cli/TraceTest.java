package dev.cannonade.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.testing.Environment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TraceTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource(names = {"CPU", "GPU"})
    void everyRankHasItsStepsAndTransfers(DeviceKind device) throws IOException {
        Path file = folder.resolve("trace.json");
        Run run = Run.of(
                "perf --n 460 --blocks 23 --occupancy 0.5 --reps 1 --ranks 4 --device ? --json --trace ?",
                Environment.require(device),
                file);
        assertThat(run.number("max_bytes_sent")).isPositive();
        String trace = Files.readString(file);
        assertThat(trace)
                .startsWith("{\"traceEvents\": [\n{")
                .endsWith("}\n]}\n")
                .doesNotContain("\"ts\": -", "}\n{");
        for (int rank = 0; rank < 4; rank++) {
            assertThat(trace)
                    .contains("\"name\": \"rank " + rank + "\"")
                    .contains("\"name\": \"numeric\", \"pid\": %d, \"tid\": %d,".formatted(rank + 1, 2 * rank + 1))
                    .containsPattern("\"tid\": %d, \"ts\".*\"bytes_sent\": [1-9]".formatted(2 * rank + 2));
        }
    }

    @Test
    void aFileThatCannotBeWrittenIsRefusedBeforeTheWork() {
        Run.of("density --water 9 --ranks 2 --trace ?", folder.resolve("absent/trace.json"))
                .assertRefused(2, "trace.json");
    }
}
