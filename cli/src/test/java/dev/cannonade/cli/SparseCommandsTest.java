package dev.cannonade.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.testing.Environment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/// `solve`, `eigen` and `svd` on sparse files. The matrix is the second difference of order 99.
@Timeout(120)
@ParameterizedClass
@EnumSource(names = {"CPU", "GPU"})
class SparseCommandsTest {
    private static final int ORDER = 99;

    @TempDir
    Path folder;

    @Parameter
    DeviceKind device;

    private Run run(String line, Object... values) {
        return Run.of(line + " --device " + Environment.require(device), values);
    }

    private Path file(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text);
    }

    private Path band(String name, int end, int diagonal, int beside) throws IOException {
        return file(
                name,
                IntStream.rangeClosed(1, ORDER)
                        .mapToObj(row -> row + " " + row + " " + (row == 1 || row == ORDER ? end : diagonal) + "\n"
                                + (row == 1 ? "" : row + " " + (row - 1) + " " + beside + "\n"))
                        .collect(Collectors.joining(
                                "", "%%MatrixMarket matrix coordinate real symmetric\n99 99 197\n", "")));
    }

    private static double eigenvalue(int wave) {
        return 2 - 2 * Math.cos(wave * Math.PI / (ORDER + 1));
    }

    private static double firstValue(Run run) {
        return Double.parseDouble(run.text("values").replaceAll("[\\[\\]]", ""));
    }

    @ParameterizedTest
    @CsvSource({"auto,auto,3,cg,amg", "gmres,ilu,1,gmres,ilu", "minres,jacobi,2,minres,jacobi", "lu,auto,2,lu,none"})
    void solveWritesTheParabola(String method, String preconditioner, int ranks, String used, String with)
            throws IOException {
        Path x = folder.resolve("x.csv");
        Run run = run(
                "solve ? --method ? --preconditioner ? --ranks ? --tolerance 1e-10 --reps 2 --json -o ?",
                band("a.mtx", 2, 2, -1),
                method,
                preconditioner,
                ranks,
                x);
        assertThat(List.of(run.text("method"), run.text("preconditioner"))).containsExactly(used, with);
        assertThat(run.number("residual")).isLessThanOrEqualTo(1e-10);
        assertThat(run.number("setup_seconds")).isPositive();
        assertThat(Double.parseDouble(Files.readAllLines(x).get(49))).isCloseTo(50 * 50 / 2.0, within(1e-5));
    }

    @Test
    void whatCannotBeSolvedIsRefusedAndWritesNothing() throws IOException {
        Path a = band("a.mtx", 2, 2, -1);
        Path x = folder.resolve("x.csv");
        run("solve ? --ranks 2 -o ?", band("free.mtx", 1, 2, -1), x).assertRefused(1, "no solution", "singular");
        run("solve ? --preconditioner none --max-iterations 3 -o ?", a, x).assertRefused(1, "limit of iterations");
        run("solve ? --rhs ?", a, file("b.csv", "1.5\n2.5\n")).assertRefused(2, "has 99 rows", "b.csv has 2");
        run("solve ? --method qr --preconditioner amg", a).assertRefused(2, "takes no preconditioner");
        Path wide = file("wide.mtx", "%%MatrixMarket matrix coordinate real general\n1 2 1\n1 2 3\n");
        run("solve ?", wide).assertRefused(2, "wide.mtx is 1 x 2", "--method qr");
        assertThat(x).doesNotExist();
    }

    @Test
    void aComplexSystemGetsTheDenseMethods() throws IOException {
        Path a = file("c.mtx", "%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 0 2\n");
        assertThat(run("solve ? --json", a).text("method")).isEqualTo("lu");
        run("solve ? --method gmres", a).assertRefused(2, "real systems");
    }

    @Test
    void aCountKeepsTheMatrixSparse() throws IOException {
        Path a = band("a.mtx", 2, 2, -1);
        Path vectors = folder.resolve("v.csv");
        Run lowest = run("eigen ? --count 2 --ranks 2 --json -o ?", a, vectors);
        assertThat(lowest.text("method")).isEqualTo("lobpcg");
        assertThat(firstValue(lowest)).isCloseTo(eigenvalue(1), within(1e-12));
        assertThat(Files.readAllLines(vectors)).hasSize(ORDER);
        Run highest = run("eigen ? --overlap ? --count 2 --which highest --json", a, band("b.mtx", 4, 4, 1));
        assertThat(firstValue(highest)).isCloseTo(eigenvalue(98) / (6 - eigenvalue(98)), within(1e-10));

        Run svd = run("svd ? --count 1 --ranks 2 --json --right ?", a, vectors);
        assertThat(svd.text("method")).isEqualTo("lanczos");
        assertThat(firstValue(svd)).isCloseTo(eigenvalue(99), within(1e-10));
        assertThat(firstValue(run("svd ? --count 1 --centre --json", a)))
                .isCloseTo(firstValue(run("svd ? --centre --json", a)), within(1e-10))
                .isLessThan(eigenvalue(99) - 1e-8);
    }
}
