package dev.cannonade.comm.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LauncherTest {
    private static final List<Path> UNDER_MPIRUN =
            List.of(Path.of("/opt/ompi/bin/orterun"), Path.of("/usr/sbin/slurmstepd"));

    private static Launcher with(String variables) {
        return Launcher.detect(Stream.of(variables.split(" ", -1))
                .map(pair -> pair.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])));
    }

    @ParameterizedTest
    @CsvSource({
        "HOME=/, NONE, false",
        "SLURM_NTASKS=1, NONE, false",
        "SLURM_NTASKS=4, SLURM, false",
        "SLURM_NTASKS=4 SLURM_STEP_NUM_TASKS=1, NONE, false",
        "SLURM_NTASKS=4 SLURM_STEP_NUM_TASKS=4, SLURM, true",
        "SLURM_STEP_NUM_TASKS=4 PMIX_RANK=0, PMIX, true",
        "SLURM_NTASKS=8 PMI_SIZE=2, PMI, true",
        "SLURM_NTASKS=8 OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0, OPEN_MPI, false"
    })
    void theInnermostLauncherCounts(String variables, Launcher.Kind kind, boolean several) {
        assertThat(with(variables).kind()).isEqualTo(kind);
        assertThat(with(variables).startedSeveral()).isEqualTo(several);
    }

    @Test
    void mpirunInsideSrunIsRefusedButNotInsideABatchScriptOrAShell() {
        String ranks = "OMPI_COMM_WORLD_SIZE=4 ";
        assertThat(with(ranks + "SLURM_STEP_NUM_TASKS=4").nesting(UNDER_MPIRUN).orElseThrow())
                .contains("4 separate jobs", "srun --mpi=pmix -n 4");
        assertThat(with(ranks + "SLURM_NTASKS=4").nesting(UNDER_MPIRUN)).isEmpty();
        assertThat(with(ranks + "SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=1").nesting(UNDER_MPIRUN))
                .isEmpty();
        // mpirun itself uses srun to start its daemons on the other nodes.
        assertThat(with(ranks + "SLURM_STEP_NUM_TASKS=4").nesting(List.of(Path.of("/opt/ompi/bin/orted"))))
                .isEmpty();
    }

    @Test
    void theLaunchersOwnLibraryComesFirst() {
        assertThat(with("OMPI_COMM_WORLD_SIZE=2").libraries(UNDER_MPIRUN))
                .startsWith("/opt/ompi/lib/libmpi.so.40")
                .noneMatch(name -> name.contains("mpich"));
    }

    @Test
    void theLocalRankIsMpirunsBeforeSlurms() {
        assertThat(with("OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_RANK=3 SLURM_LOCALID=0")
                        .localRank())
                .isEqualTo(3);
    }
}
