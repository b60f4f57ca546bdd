package dev.cannonade.examples.nd4j;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cannonade.core.testing.Environment;
import dev.cannonade.core.testing.Launch;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(300)
class RegressionTest {
    @ParameterizedTest
    @CsvSource({"java,1", "mpirun,2", "mpjrun,2"})
    void itFindsTheWeightsUnderEveryLauncher(String launcher, int ranks) {
        Environment.mpjHome();
        Launch example = Launch.of()
                .script("examples/run")
                .env("MPIRUN", Launch.Mpi.OPEN_MPI.program())
                .with("Regression", "--launcher", launcher, "-np", Integer.toString(ranks));
        assertThat(example.run().succeeded().out())
                .contains("samples=" + 1000 * ranks + " weights=2.000000 -1.000000 0.500000");
    }
}
