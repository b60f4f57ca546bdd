package dev.cannonade.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TraceTest {
    @TempDir
    Path folder;

    @Test
    void everyRankHasItsStepsAndTransfers() throws IOException {
        Path file = folder.resolve("trace.json");
        Run run = Run.of(
                "perf --n 460 --blocks 23 --occupancy 0.5 --reps 1 --ranks 4 --device cpu --json --trace ?", file);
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
