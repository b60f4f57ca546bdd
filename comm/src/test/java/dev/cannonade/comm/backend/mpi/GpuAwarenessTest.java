package dev.cannonade.comm.backend.mpi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpuAwarenessTest {
    @ParameterizedTest
    @CsvSource({
        "Open MPI v5.0.8, true, , false, ",
        "Open MPI v4.1.6, false, , false, opal_cuda_support",
        "Open MPI v4.1.6, , , false, --with-cuda",
        "Open MPI v4.1.6, true, , true, PSM2_CUDA=1",
        "Open MPI v4.1.6, true, PSM2_CUDA, true, ",
        "MPICH Version: 4.0.2, false, , false, MPIR_CVAR_ENABLE_GPU",
        "MPI VERSION : CRAY MPICH version 8.1.28, , , false, MPICH_GPU_SUPPORT_ENABLED=1",
        "MPI VERSION : CRAY MPICH version 8.1.28, , MPICH_GPU_SUPPORT_ENABLED, false, ",
        "Intel(R) MPI Library 2021.13, , , false, I_MPI_OFFLOAD=1",
        "MVAPICH2 Version : 2.3.7, true, , false, MV2_USE_CUDA=1",
        "MVAPICH2 Version : 2.3.7, false, MV2_USE_CUDA, false, CUDA build"
    })
    void eachVendorGetsItsOwnRemedy(String version, Boolean answer, String variable, boolean omniPath, String remedy) {
        Optional<String> obstacle = new GpuAwareness(
                        version,
                        Optional.ofNullable(answer),
                        variable == null ? Map.of() : Map.of(variable, "1"),
                        omniPath)
                .obstacle();
        assertThat(obstacle.isPresent()).isEqualTo(remedy != null);
        obstacle.ifPresent(sentence -> assertThat(sentence).contains(remedy));
    }
}
