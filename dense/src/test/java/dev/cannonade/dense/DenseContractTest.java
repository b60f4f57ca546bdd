package dev.cannonade.dense;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cannonade.comm.Context;
import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.comm.Transport;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.testing.Environment;
import dev.cannonade.core.testing.Launch;
import dev.cannonade.dense.factor.Cholesky;
import dev.cannonade.dense.factor.Solvers;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(300)
class DenseContractTest {
    @ParameterizedTest
    @CsvSource({"CPU,1", "CPU,2", "CPU,3", "CPU,4", "CPU,6", "GPU,1", "GPU,2", "GPU,3", "GPU,4", "GPU,6"})
    void threadsAgreeWithEjml(DeviceKind device, int ranks) {
        Context.builder().device(Environment.require(device)).run(ranks, context -> DenseContract.verify(context, 18));
    }

    @ParameterizedTest
    @CsvSource({
        "OPEN_MPI,CPU,HOST,4",
        "OPEN_MPI,GPU,HOST,4",
        "OPEN_MPI,GPU,GPU_MPI,4",
        "OPEN_MPI,GPU,NVSHMEM,4",
        "OPEN_MPI,GPU,NCCL,4"
    })
    void mpiAgreesWithEjml(Launch.Mpi mpi, DeviceKind device, Transport transport, int ranks) {
        Environment.require(device);
        assertThat(mpi.launch(ranks)
                        .java(DenseContract.class, device.name(), transport.name())
                        .run()
                        .succeeded()
                        .out())
                .contains(DenseContract.PASSED + "MPI by " + transport);
    }

    @ParameterizedTest
    @CsvSource({"CPU,3", "GPU,3"})
    void mpjExpressAgreesWithEjml(DeviceKind device, int ranks) {
        Environment.require(device);
        assertThat(Launch.mpj(ranks, DenseContract.class, device.name(), "HOST")
                        .run()
                        .out())
                .contains(DenseContract.PASSED + "MPJ")
                .doesNotContain("Exception");
    }

    /** Large enough for several threads, several panels of every kind, and messages that are split. */
    @ParameterizedTest
    @CsvSource({"CPU,1,1", "CPU,2,3", "GPU,1,1", "GPU,2,3"})
    void largeSystemsAreSolved(DeviceKind device, int p, int q) {
        Context.builder().device(Environment.require(device)).threads(3).run(p * q, context -> {
            int n = 1100;
            DenseOptions options =
                    DenseOptions.DEFAULT.withGrid(ProcessGrid.of(p, q)).withBlockSize(96);
            DenseMatrix a = DenseMatrix.zero(context, n, n, options);
            DenseMatrix b = DenseMatrix.zero(context, n, 300, options);
            a.fillRandom(1);
            b.fillRandom(2);
            DenseMatrix normal = a.times(a.transposed());
            normal.addToDiagonal(1);
            Map<DenseMatrix, DenseMatrix> solutions = new LinkedHashMap<>();
            solutions.put(a, Solvers.solve(a, b));
            solutions.put(normal, Cholesky.factor(normal).solve(b));
            solutions.forEach((matrix, x) -> {
                DenseMatrix residual = b.copy();
                residual.multiply(1, matrix, x, -1);
                assertThat(residual.maxNorm()).isLessThan(1e-14 * matrix.infinityNorm() * x.maxNorm());
            });
        });
    }
}
