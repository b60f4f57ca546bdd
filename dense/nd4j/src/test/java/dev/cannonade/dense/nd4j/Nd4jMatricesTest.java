package dev.cannonade.dense.nd4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.cannonade.comm.Context;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.testing.Environment;
import dev.cannonade.dense.DenseMatrix;
import dev.cannonade.dense.DenseOptions;
import dev.cannonade.dense.hpl.Linpack;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;

@Timeout(120)
class Nd4jMatricesTest {
    private static INDArray numbered(DataType type, char order) {
        return Nd4j.linspace(1, 63, 63, type).reshape(7, 9).dup(order);
    }

    private static List<INDArray> shareable(DataType type) {
        return Stream.of('c', 'f')
                .map(order -> numbered(type, order))
                .flatMap(whole -> Stream.of(
                        whole,
                        whole.transpose(),
                        whole.get(NDArrayIndex.interval(2, 6), NDArrayIndex.interval(1, 4)),
                        whole.getRow(3),
                        whole.getColumn(4)))
                .toList();
    }

    private static INDArray gapped() {
        return numbered(DataType.DOUBLE, 'c').get(NDArrayIndex.interval(1, 2, 7), NDArrayIndex.interval(0, 3, 9));
    }

    private static double[][] values(INDArray array) {
        return IntStream.range(0, (int) array.size(0))
                .mapToObj(i -> array.rank() == 1
                        ? new double[] {array.getDouble(i)}
                        : IntStream.range(0, (int) array.size(1))
                                .mapToDouble(j -> array.getDouble(i, j))
                                .toArray())
                .toArray(double[][]::new);
    }

    @ParameterizedTest
    @CsvSource({"CPU,1", "CPU,4", "GPU,2"})
    void anyArrayIsCopiedBothWays(DeviceKind device, int ranks) {
        List<INDArray> arrays = Stream.of(
                        shareable(DataType.DOUBLE),
                        shareable(DataType.FLOAT),
                        List.of(gapped(), gapped().castTo(DataType.INT), Nd4j.create(DataType.DOUBLE, 0, 3)))
                .flatMap(List::stream)
                .toList();
        Context.builder().device(Environment.require(device)).run(ranks, context -> {
            for (INDArray array : arrays) {
                assertThat(Nd4jMatrices.copyToMatrix(context, array, DenseOptions.DEFAULT.withBlockSize(2))
                                .toArray())
                        .isDeepEqualTo(values(array));
                assertThat(values(Nd4jMatrices.copyToArray(Nd4jMatrices.copyToVectors(context, array))))
                        .isDeepEqualTo(values(array));
            }
            assertThatThrownBy(() ->
                            Nd4jMatrices.copyToVectors(context, context.rank() == 0 ? Nd4j.zeros(2, 2, 2) : gapped()))
                    .hasMessageContaining("[2, 2, 2]");
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"DOUBLE", "FLOAT"})
    void sharedMemoryChangesOnBothSides(DataType type) {
        Context.builder().device(DeviceKind.CPU).run(1, context -> {
            for (INDArray array : shareable(type)) {
                double[][] doubled = values(array.mul(2));
                DenseMatrix shared = Nd4jMatrices.shareAsMatrix(context, array);
                shared.scale(2);
                assertThat(values(array)).isDeepEqualTo(doubled);

                DenseMatrix own = shared.copy();
                DenseMatrix view = own.view(1, 0, own.rows() - 1, own.cols()).transposed();
                INDArray local = Nd4jMatrices.shareLocalPart(view);
                local.addi(1);
                assertThat(own.toArray()[1][0]).isEqualTo(doubled[1][0] + 1);
                assertThat(own.toArray()[0]).isEqualTo(doubled[0]);
                double[][] before = view.toArray();
                assertThat(local.mmul(local.transpose()).getDouble(0, 0))
                        .isCloseTo(view.times(view.transposed()).toArray()[0][0], withinPercentage(1e-4));
                own.close();
                shared.copy().scale(0);
                assertThat(values(local)).isDeepEqualTo(before);
            }
            assertThatThrownBy(() -> Nd4jMatrices.shareAsMatrix(context, gapped()))
                    .hasMessageContaining("[18, 3]");
        });
    }

    @Test
    void eachRankSharesItsOwnRows() {
        Context.builder().device(DeviceKind.CPU).run(3, context -> {
            INDArray mine = Nd4j.zeros(DataType.DOUBLE, 2L * context.rank(), 2);
            Nd4jMatrices.shareAsVectors(context, mine).fill((row, _) -> row);
            assertThat(Stream.of(values(mine)).mapToDouble(row -> row[1]).sum())
                    .isEqualTo(List.of(0, 1, 14).get(context.rank()).doubleValue());
        });
    }

    /** Both load an OpenBLAS. If they shared one, ND4J's threads would overflow the stack of a panel. */
    @Test
    void aLargeSolveWorksBesideNd4jsOwnBlas() {
        Context.builder().device(DeviceKind.CPU).run(1, context -> {
            assertThat(Linpack.run(context, 300, DenseOptions.DEFAULT).passes(16))
                    .isTrue();
            Nd4j.factory().blas().setMaxThreads(4);
            assertThat(Linpack.run(context, 1500, DenseOptions.DEFAULT.withBlockSize(512))
                            .passes(16))
                    .isTrue();
            assertThat(Nd4j.factory().blas().getMaxThreads()).isEqualTo(4);
        });
    }
}
