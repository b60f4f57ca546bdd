package dev.cannonade.cli;

import dev.cannonade.core.testing.Environment;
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

@Timeout(120)
class ConvertTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "cases/mtx_hermitian.mtx,--symmetry hermitian",
        "cases/edges_weights.txt,--kind dense",
        "cases/mtx_duplicates_and_zeros.mtx,--kind csr",
        "water/water1-csr/upper-S_SPIN_1-1_0.csr,--blocks 13 --symmetry symmetric"
    })
    void aMatrixSurvivesACheckpointAndText(String name, String options) {
        Path saved = folder.resolve("saved.cmat");
        Run original = Run.of("info ? --device cpu --json", Environment.data(name));
        for (Run run : List.of(
                Run.of("convert ? ? --ranks 4 --device cpu --json " + options, Environment.data(name), saved),
                Run.of("convert ? ? --ranks 3 --device cpu --json", saved, folder.resolve("back.mtx.gz")))) {
            Stream.of("rows", "frobenius", "sum", "weighted_sum")
                    .forEach(key -> run.assertClose(key, original.number(key), 1e-14));
        }
        Run.of("multiply ? ? --ranks 2 --device cpu --json", saved, folder.resolve("back.mtx.gz"))
                .assertClose(
                        "frobenius",
                        Run.of("multiply ? ? --device cpu --json", Environment.data(name), Environment.data(name))
                                .number("frobenius"),
                        1e-13);
    }

    @Test
    void whatWouldLoseDataIsRefused() throws IOException {
        Run.of(
                        "convert ? ? --symmetry symmetric --device cpu",
                        Environment.data("cases/edges_weights.txt"),
                        folder.resolve("a.cmat"))
                .assertRefused(2, "not symmetric");
        List<String> lines = Files.readAllLines(Environment.data("water/water1-csr/upper-S_SPIN_1-1_0.csr"));
        Run.of("info ? --device cpu", Files.write(folder.resolve("cut.csr"), lines.subList(0, 200)))
                .assertRefused(2, "cut short");
        byte[] bytes = Files.readAllBytes(Environment.data("checkpoints/1/dense.cmat"));
        bytes[100]++;
        Run.of("info ? --ranks 3 --device cpu", Files.write(folder.resolve("a.cmat"), bytes))
                .assertRefused(2, "damaged");
    }
}
