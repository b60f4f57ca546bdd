package dev.cannonade.comm.launch;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/// What started this process, going by its environment.
///
/// @param kind the family of the launcher
/// @param ranks how many processes it says that it started; 0 if it does not say
/// @param variable where it says so
public record Launcher(Kind kind, int ranks, String variable) {
    private static final List<String> OPEN_MPI_NAMES = List.of("libmpi.so.40");
    private static final List<String> MPICH_NAMES =
            List.of("libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12", "libmpi_gnu.so.12");

    /// The families of launchers.
    public enum Kind {
        /// None: a plain `java`.
        NONE,
        /// Open MPI's `mpirun`.
        OPEN_MPI,
        /// One that speaks PMI: MPICH's or Intel's `mpiexec`, or `srun --mpi=pmi2`.
        PMI,
        /// One that speaks PMIx, such as `srun --mpi=pmix`.
        PMIX,
        /// Slurm, with no sign of a way for MPI to find the other tasks.
        SLURM
    }

    /// Reads the variables that launchers set. An `mpirun` inside a Slurm job counts, and not the job.
    public static Launcher detect(Map<String, String> environment) {
        String tasks = environment.containsKey("SLURM_STEP_NUM_TASKS") ? "SLURM_STEP_NUM_TASKS" : "SLURM_NTASKS";
        if (environment.containsKey("OMPI_COMM_WORLD_SIZE")) {
            return of(Kind.OPEN_MPI, environment, "OMPI_COMM_WORLD_SIZE");
        }
        if (environment.containsKey("PMI_SIZE")) {
            return of(Kind.PMI, environment, "PMI_SIZE");
        }
        if (environment.containsKey("PMIX_RANK")) {
            return of(Kind.PMIX, environment, tasks);
        }
        if (environment.containsKey("PMI_RANK")) {
            return of(Kind.PMI, environment, tasks);
        }
        Launcher slurm = of(Kind.SLURM, environment, tasks);
        return slurm.ranks > 1 ? slurm : new Launcher(Kind.NONE, 1, "");
    }

    private static Launcher of(Kind kind, Map<String, String> environment, String variable) {
        String value = environment.getOrDefault(variable, "").strip();
        return new Launcher(kind, value.matches("\\d{1,9}") ? Integer.parseInt(value) : 0, variable);
    }

    /// The MPI libraries that may go with this launcher, likeliest first. `prefixes` are the installations that
    /// the processes above this one were run from: the launcher's own library lies there, whatever the linker's
    /// path.
    List<String> libraries(List<Path> prefixes) {
        List<String> names = switch (kind) {
            case OPEN_MPI -> OPEN_MPI_NAMES;
            case PMI -> MPICH_NAMES;
            case NONE, PMIX, SLURM ->
                Stream.of(List.of("libmpi.so"), OPEN_MPI_NAMES, MPICH_NAMES)
                        .flatMap(List::stream)
                        .toList();
        };
        List<String> candidates = new ArrayList<>();
        for (Path prefix : prefixes) {
            for (String folder : List.of("lib", "lib64", "lib/release")) {
                names.forEach(name ->
                        candidates.add(prefix.resolve(folder).resolve(name).toString()));
            }
        }
        candidates.addAll(names);
        candidates.add("libmpi.so");
        return candidates;
    }

    /// Why a job is refused in which MPI finds `found` ranks, or empty if that is what the launcher started.
    Optional<String> contradiction(int found, String library) {
        if (ranks == 0 || found == ranks) {
            return Optional.empty();
        }
        return Optional.of("%s says %d ranks, but %s finds %d, so each process would do the whole job alone; %s"
                .formatted(variable, ranks, library, found, remedy()));
    }

    /// How to launch so that MPI and the launcher agree.
    String remedy() {
        return switch (kind) {
            case SLURM, PMIX ->
                "launch with 'srun --mpi=pmix PROGRAM' (--mpi=pmi2 for MPICH) or with 'mpirun -np %d PROGRAM', never one inside the other, or set CANNONADE_BACKEND=threads to run alone"
                        .formatted(Math.max(1, ranks));
            case NONE, OPEN_MPI, PMI ->
                "launch with the mpirun of that library, or set CANNONADE_MPI_LIBRARY to the libmpi of this launcher";
        };
    }

    /// Whether this process is one of several. A Slurm batch script has the job's variables, but runs once.
    public boolean startedSeveral() {
        return ranks > 1 && !(kind == Kind.SLURM && variable.equals("SLURM_NTASKS"));
    }
}
