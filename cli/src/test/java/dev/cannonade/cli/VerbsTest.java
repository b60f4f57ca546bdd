package dev.cannonade.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cannonade.comm.Context;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.testing.Environment;
import dev.cannonade.dense.DenseMatrix;
import dev.cannonade.dense.MultiVector;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.csr.CsrMatrix;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// The kinds of matrix answer to the same names, with the same values.
class VerbsTest {
    private static final double[][] VALUES = {{1, -2, 0}, {0, 0, 3}, {-8, 0, 4}};

    private static Object call(Object matrix, String verb, Object... arguments) {
        Method method = Stream.of(matrix.getClass().getMethods())
                .filter(candidate -> candidate.getName().equals(verb)
                        && candidate.getParameterCount() == arguments.length
                        && IntStream.range(0, arguments.length)
                                .allMatch(at -> MethodType.methodType(candidate.getParameterTypes()[at])
                                        .wrap()
                                        .returnType()
                                        .isInstance(arguments[at])))
                .findFirst()
                .orElseThrow(() -> new AssertionError(matrix + " lacks " + verb));
        method.setAccessible(true);
        try {
            return method.invoke(matrix, arguments);
        } catch (ReflectiveOperationException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalArgumentException(e);
        }
    }

    @ParameterizedTest
    @CsvSource({"CPU,1", "CPU,2", "CPU,3", "CPU,4", "CPU,6", "GPU,1", "GPU,4"})
    void untilTheyAreClosed(DeviceKind device, int ranks, @TempDir Path folder) {
        Path file = folder.resolve("a.npy");
        Context.builder().device(Environment.require(device)).run(ranks, context -> {
            DenseMatrix.of(context, VALUES).write(file);
            Blocking cut = Blocking.of(2, 1);
            for (Object read : List.of(
                    DenseMatrix.read(context, file),
                    MultiVector.read(context, file),
                    CsrMatrix.read(context, file),
                    BlockSparseMatrix.read(context, file, cut, cut))) {
                Object matrix = call(call(read, "copy"), "converted", ElementType.FLOAT);
                assertThat(call(matrix, "elementType")).isEqualTo(ElementType.FLOAT);
                assertThat(call(matrix, "context")).isEqualTo(context);
                assertThat(List.of(call(matrix, "rows"), call(call(matrix, "transposed"), "cols")))
                        .containsOnly(3);
                call(matrix, "scale", 2.0);
                Map<String, Double> measures = new TreeMap<>(Map.of(
                        "trace",
                        10.0,
                        "maxNorm",
                        16.0,
                        "infinityNorm",
                        24.0,
                        "oneNorm",
                        18.0,
                        "frobeniusNorm",
                        Math.sqrt(376)));
                measures.forEach((verb, value) -> assertThat((double) call(matrix, verb))
                        .as("%s of %s", verb, matrix)
                        .isCloseTo(value, within(1e-5)));
                assertThat((double[]) call(matrix, "diagonal")).containsExactly(2, 0, 8);
                assertThat((double[]) call(matrix, "times", (Object) new double[] {1, 2, 3}))
                        .containsExactly(-6, 18, 8);
                if (!(matrix instanceof BlockSparseMatrix)) {
                    assertThat((double[]) call(matrix, "rowSums")).containsExactly(-2, 6, -8);
                    assertThat((double[]) call(matrix, "columnSums")).containsExactly(-14, -4, 14);
                }
                call(matrix, "close");
                call(matrix, "close");
                Stream.concat(measures.keySet().stream(), Stream.of("diagonal", "copy"))
                        .forEachOrdered(verb -> assertThatThrownBy(() -> call(matrix, verb))
                                .as("%s of %s", verb, read)
                                .isInstanceOf(IllegalStateException.class)
                                .hasMessageContaining("closed"));
            }
        });
    }

    @Test
    void aSparseNormNeitherOverflowsNorHidesANan() {
        Context.builder().device(DeviceKind.CPU).run(2, context -> {
            int[] mine = {context.rank()};
            CsrMatrix a =
                    CsrMatrix.ofCoordinates(context, 2, 2, mine, mine, new double[] {(3 + context.rank()) * 1e200});
            assertThat(a.frobeniusNorm()).isCloseTo(5e200, within(1e186));
            a.fill((row, _) -> row == 1 ? Double.NaN : 1);
            assertThat(List.of(a.maxNorm(), a.frobeniusNorm(), a.oneNorm(), a.infinityNorm()))
                    .allMatch(norm -> norm.isNaN());
        });
    }
}
