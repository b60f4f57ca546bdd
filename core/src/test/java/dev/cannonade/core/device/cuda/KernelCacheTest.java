package dev.cannonade.core.device.cuda;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KernelCacheTest {
    private static final byte[] IMAGE = "a compiled kernel".repeat(10_000).getBytes(US_ASCII);

    private final AtomicInteger compilations = new AtomicInteger();

    @TempDir
    Path folder;

    private byte[] get(Path where, String identity) {
        return new KernelCache(where).get(identity, () -> {
            compilations.incrementAndGet();
            return IMAGE.clone();
        });
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.toList();
        }
    }

    @Test
    void compilesEachKernelOnce() {
        Stream.of("a", "b", "a", "b")
                .forEach(identity -> assertThat(get(folder, identity)).isEqualTo(IMAGE));
        assertThat(compilations).hasValue(2);
    }

    @Test
    void racingRanksAllGetTheWholeImageAndLeaveOneFile() throws IOException {
        try (ExecutorService ranks = Executors.newFixedThreadPool(8)) {
            IntStream.range(0, 64)
                    .mapToObj(_ -> CompletableFuture.supplyAsync(() -> get(folder, "a"), ranks))
                    .toList()
                    .forEach(image -> assertThat(image.join()).isEqualTo(IMAGE));
        }
        assertThat(files()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3, 1000})
    void aFileCutShortIsCompiledAgain(int length) throws IOException {
        get(folder, "a");
        Files.write(files().getFirst(), Arrays.copyOf(IMAGE, length));
        assertThat(get(folder, "a")).isEqualTo(IMAGE);
        assertThat(compilations).hasValue(2);
    }

    @Test
    void worksWithoutAFolderToWriteTo() throws IOException {
        assertThat(get(Files.createFile(folder.resolve("file")).resolve("kernels"), "a"))
                .isEqualTo(IMAGE);
    }
}
