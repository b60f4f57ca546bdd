package dev.cannonade.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.testing.Environment;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(200)
class PerfFileTest {
    /** Fields 1 to 27, in which each row of the test replaces some. */
    private static final String BASE =
            "0 F dbcsr_multiply 61 47 83 0.5d0 0.4d0 0.7d0 N N N N N 3 1.5d0 0. -0.25d0 0. 0 0 0 0 0 0 F 1 2 2 3 2 5 1 13 1 7 3 4 1 6 1 9 2 3 T 0.1E-10 232011.953874115 141707.944689224";

    @TempDir
    Path folder;

    private Path file(String changes) throws IOException {
        String[] fields = BASE.split(" ", -1);
        Stream.of(changes.split(" ", -1))
                .map(change -> change.split("=", -1))
                .forEach(change -> fields[Integer.parseInt(change[0]) - 1] = change[1]);
        return Files.writeString(folder.resolve("case.perf"), "# a comment\n" + String.join(", and text\n", fields));
    }

    /** The checksums are DBCSR's own. */
    @ParameterizedTest
    @CsvSource({
        "1=0",
        "10=T 11=T 47=223362.374176438 48=141563.120241897",
        "26=T 47=82563.2613724845 48=52363.2302953288",
        "20=4 21=50 22=9 23=40 24=11 25=70 47=60140.0374318811 48=53372.5312649537",
        "15=1 46=1e-6",
        "15=7 10=C 11=T 17=0.5 18=0.25 19=-1. 47=1004568.27763231 48=287128.273143671"
    })
    void typesTransposesAndLimitsGiveDbcsrsChecksums(String changes) throws IOException {
        assertThat(Run.of("perf ? --ranks 4 --device cpu --json", file(changes)).text("passed"))
                .isEqualTo("true");
    }

    @ParameterizedTest
    @CsvSource({"CPU,1", "CPU,4", "GPU,1", "GPU,4"})
    void dbcsrsOwnFilesPass(DeviceKind device, int ranks) {
        List<File> files = Stream.of(Environment.outsideData("perf").toFile().listFiles())
                .filter(file -> file.getName().matches("test_(rect|square|single).*"))
                .toList();
        assertThat(files)
                .hasSize(9)
                .allSatisfy(file -> assertThat(Run.of(
                                        "perf ? --ranks ? --device ? --reps 1 --json",
                                        file,
                                        ranks,
                                        Environment.require(device))
                                .text("passed"))
                        .isEqualTo("true"));
    }

    @Test
    void aWrongChecksumFailsAndAWrongFieldIsRefused() throws IOException {
        Run wrong = Run.of("perf ? --device cpu", file("48=141707.95"));
        assertThat(wrong.status()).isOne();
        assertThat(wrong.out()).containsPattern("\n   checksum\\(C_out\\) = {6}0\\.232011953874\\d{3}E\\+06\n");
        assertThat(wrong.err()).contains("Wrong checksum(C_out) POS");
        Run.of("perf ? --device cpu", file("7=90")).assertRefused(2, "line 8", "percentage");
        Run.of("perf ? --device cpu", file("21=62")).assertRefused(2, "line 22");
        Run.of("perf ? --device cpu", file("14=S")).assertRefused(2, "line 15", "61 x 47");
        Run.of("perf ? --device cpu --ranks 3", file("1=2")).assertRefused(2, "2 columns");
    }
}
