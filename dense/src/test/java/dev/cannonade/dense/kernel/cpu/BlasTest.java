package dev.cannonade.dense.kernel.cpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cannonade.comm.Context;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.testing.Environment;
import dev.cannonade.dense.DenseMatrix;
import org.junit.jupiter.api.Test;

class BlasTest {
    @Test
    void aKernelThatLeavesVectorsUnusedIsReported() {
        assertThat(BlasLibrary.slowKernelWarning("Prescott", 256, true).orElseThrow())
                .contains("unset OPENBLAS_CORETYPE");
        assertThat(BlasLibrary.slowKernelWarning("Haswell", 512, false).orElseThrow())
                .contains("=SkylakeX");
        assertThat(BlasLibrary.slowKernelWarning("Zen", 256, false)).isEmpty();
    }

    @Test
    void aLibraryThatCannotBeLoadedIsAnErrorOnEveryRank() {
        Environment.withSetting(
                "blas",
                "libabsent.so",
                () -> Context.builder().device(DeviceKind.CPU).run(2, context -> {
                    DenseMatrix a = DenseMatrix.zero(context, 2, 2);
                    assertThatThrownBy(() -> a.times(a)).hasMessageContainingAll("CANNONADE_BLAS", "libabsent.so");
                }));
    }

    @Test
    void theReleaseThatSolvesWronglyIsRefused() {
        String config = "OpenBLAS 0.3.19 NO_AFFINITY DYNAMIC_ARCH SkylakeX MAX_THREADS=64";
        assertThatThrownBy(() -> BlasLibrary.requireSound(config, "SkylakeX")).hasMessageContaining("wrong results");
        BlasLibrary.requireSound(config, "Haswell");
    }
}
