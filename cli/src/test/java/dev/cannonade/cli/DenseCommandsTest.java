package dev.cannonade.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.testing.Environment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/// `solve`, `eigen` and `svd` on dense files.
@Timeout(300)
@ParameterizedClass
@EnumSource(names = {"CPU", "GPU"})
class DenseCommandsTest {
    private static final String HERMITIAN = "%%MatrixMarket matrix array complex hermitian\n2 2\n2 0\n0 1\n2 0\n";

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

    private static double[] numbers(String text) {
        return Stream.of(text.strip().split("[,\\s]+"))
                .mapToDouble(Double::parseDouble)
                .toArray();
    }

    private static void assertValues(Run run, double... expected) {
        assertThat(run.number("residual")).isLessThan(1e-14);
        assertThat(numbers(run.out().replaceFirst("(?s).*\"values\": \\[([^]]*)].*", "$1")))
                .containsExactly(expected, within(1e-13));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2 1; 1 3            | 1 | cholesky | 0.4 0.2
            1 2; 2 1            | 3 | lu       | 0.333333333333333 0.333333333333333
            2 1 0 0; 0 1 0 0; 0 0 4 0; 0 0 0 5 | 2 | lu | 0 1 0.25 0.2
            0.5 1; 0.5 1; 0.5 1 | 3 | qr       | 0.4 0.8
            1.5 0 2             | 2 | qr       | 0.24 0 0.32
            """)
    void solvePicksItsMethodByTheMatrix(String rows, int ranks, String method, String solution) throws IOException {
        Path x = folder.resolve("x.txt");
        Run run = run("solve ? -o ? --ranks ? --reps 2 --json", file("a.txt", rows.replace("; ", "\n")), x, ranks);
        assertThat(run.text("method")).isEqualTo(method);
        assertThat(run.number("residual")).isLessThan(1e-14);
        assertThat(run.number("condition")).isBetween(1.0, 10.0);
        assertThat(numbers(Files.readString(x))).containsExactly(numbers(solution), within(1e-14));
    }

    @Test
    void aFitReportsWhatIsLeftOver() throws IOException {
        Path a = file("a.csv", "one,t\n1,-1\n1,0\n1,1\n");
        Path b = file("b.csv", "0\n3\n0\n");
        run("solve ? --rhs ? --json", a, b).assertClose("residual", Math.sqrt(6) / 3, 1e-14);
        Run strict = run("solve ? --rhs ? --tolerance 0.1", a, b);
        assertThat(strict.status()).isOne();
        assertThat(strict.err()).contains("over --tolerance");
    }

    @Test
    void complexAndRealFilesMix() throws IOException {
        Path h = file("h.mtx", HERMITIAN);
        Path x = folder.resolve("x.npy");
        assertThat(run("solve ? -o ? --json", h, x).number("residual")).isLessThan(1e-15);
        run("info ? --json", x).assertClose("sum", 4.0 / 3, 1e-15);
        assertValues(run("eigen ? --ranks 3 --json", h), 1, 3);
        assertValues(
                run("eigen ? --overlap ? --count 1 --which highest -o ? --json", h, file("s.csv", "2,0\n0,2\n"), x),
                1.5);
        run("info ? --json", x).assertClose("frobenius", Math.sqrt(0.5), 1e-15);
        assertValues(run("svd ? --ranks 2 --json", h), 3, 1);
        run("convert ? ? --json", h, x).assertClose("frobenius", Math.sqrt(10), 1e-15);
    }

    @Test
    void aSingularOverlapLosesItsNullSpace() throws IOException {
        Run run = run("eigen ? --overlap ? --json", file("h.csv", "3,3\n3,3\n"), file("s.csv", "1,1\n1,1\n"));
        assertValues(run, 3);
        assertThat(run.number("dropped_functions")).isOne();
    }

    @Test
    void centredColumnsGivePrincipalComponents() throws IOException {
        Path samples = file("samples.csv", "x,y\n1003,54\n997,46\n1000,50\n");
        Path v = folder.resolve("v.csv");
        assertValues(run("svd ? --centre --count 1 --right ? --ranks 2 --json", samples, v), Math.sqrt(50));
        assertThat(DoubleStream.of(numbers(Files.readString(v))).map(Math::abs).toArray())
                .containsExactly(new double[] {0.6, 0.8}, within(1e-14));
        assertThat(run("svd ? --centre --json", samples).number("rank")).isOne();
    }

    @Test
    void badInputIsRefusedWithItsCause() throws IOException {
        Path skew = file("skew.csv", "1,2\n3,4\n");
        Path singular = file("singular.csv", "1,2\n2,4\n");
        Path tall = file("tall.csv", "1,2\n3,4\n5,6\n");
        run("eigen ? --ranks 2", skew).assertRefused(2, "skew.csv is not symmetric or Hermitian");
        run("eigen ? --overlap ?", singular, skew).assertRefused(2, "skew.csv is not symmetric");
        run("eigen ? --count 3", singular).assertRefused(2, "3 eigenpairs", "only 2");
        run("eigen ? --which highest", singular).assertRefused(2, "--which needs --count");
        run("eigen ? --format table", tall).assertRefused(2, "3 x 2", "square");
        run("eigen ? -o ?", file("h.mtx", HERMITIAN), folder.resolve("x.csv")).assertRefused(2, "complex");
        run("solve ? --ranks 2", singular).assertRefused(1, "singular", "--method qr");
        run("solve ? --method cholesky", skew).assertRefused(2, "not symmetric");
        run("solve ? --rhs ?", skew, tall).assertRefused(2, "has 2 rows", "has 3");
        run("svd ?", tall).assertRefused(2, "--format table or --format edges");
        run("svd ?", file("nan.mtx", "%%MatrixMarket matrix array real general\n1 1\nNaN\n"))
                .assertRefused(2, "nan.mtx");
        run("svd ? --left ? --right ?", skew, folder.resolve("u.npy"), folder.resolve("u.npy"))
                .assertRefused(2, "would overwrite");
    }
}
