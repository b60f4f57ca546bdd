package dev.cannonade.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cannonade.comm.Context;
import dev.cannonade.core.CommunicationException;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.testing.Environment;
import dev.cannonade.core.testing.Launch;
import dev.cannonade.dense.DenseMatrix;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Faults from outside end in a sentence, and lose nothing.
@Timeout(120)
class FaultsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"INT,130", "TERM,143"})
    void aSignalDuringAWriteLeavesTheOldFileAndNoDraft(String signal, int status) throws IOException {
        Path old = Files.writeString(folder.resolve("old.mtx.gz"), "precious");
        Path one = Files.writeString(
                folder.resolve("one.mtx"), "%%MatrixMarket matrix coordinate real general\n6000 6000 0\n");
        // A background process would ignore Ctrl-C.
        String script =
                "env --default-signal=INT \"$@\" & until [ -s .cannonade-*.part ] || ! kill -0 $!; do sleep 0.01; done; kill -"
                        + signal + " $!; wait $!";
        Run run = Run.of(
                Launch.of("bash", "-c", script, "-").in(folder),
                "convert ? ? --kind dense --device cpu --ranks 2",
                one,
                old);
        assertThat(run.err()).contains("cannonade: stopped by a signal").doesNotContain("Exception");
        assertThat(run.status()).isEqualTo(status);
        assertThat(old).hasContent("precious");
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("old.mtx.gz", "one.mtx");
    }

    /** Saves its matrix once more while the JVM exits. */
    public static final class LastWords {
        public static void main(String[] args) {
            Consumer<String> save = name -> Context.builder()
                    .device(DeviceKind.CPU)
                    .run(
                            1,
                            context -> DenseMatrix.of(context, 300, 300, (i, j) -> i - j)
                                    .write(Path.of(name)));
            save.accept("first.cmat");
            Runtime.getRuntime().addShutdownHook(new Thread(() -> save.accept("last.cmat")));
        }
    }

    @Test
    void aProgramCanSaveFromItsShutdownHook() {
        Launch.of().java(LastWords.class).in(folder).run().succeeded();
        assertThat(folder.resolve("last.cmat")).hasSameBinaryContentAs(folder.resolve("first.cmat"));
    }

    @Test
    void ranksThatWaitForEachOtherInDifferentContextsAreToldSo() {
        Environment.withSetting(
                "wait-seconds",
                "1",
                () -> assertThatThrownBy(() -> Context.builder()
                                .device(DeviceKind.CPU)
                                .run(2, context -> {
                                    Context other = context.split(0);
                                    (context.rank() == 0 ? context : other).barrier();
                                }))
                        .isInstanceOf(CommunicationException.class)
                        .hasMessageContainingAll("has waited 1 s for rank", "CANNONADE_WAIT_SECONDS"));
    }

    @Test
    void aCacheThatCannotBeWrittenStopsNoJob() throws IOException {
        Path file = Files.writeString(folder.resolve("file"), "");
        assertThat(Run.of(
                                Launch.of()
                                        .env(
                                                "CANNONADE_CACHE",
                                                file.resolve("cache").toString()),
                                "hpl --n 100 --device cpu --json")
                        .text("passed"))
                .isEqualTo("true");
    }

    @Test
    void aFullDeviceIsNamed() {
        Run.of("convert ? /dev/full --device cpu --ranks 2", Environment.data("numpy/csr.npz"))
                .assertRefused(2, "/dev/full cannot be written");
    }
}
