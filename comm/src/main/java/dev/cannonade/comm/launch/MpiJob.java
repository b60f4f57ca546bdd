package dev.cannonade.comm.launch;

import dev.cannonade.comm.backend.Wire;
import dev.cannonade.comm.backend.mpi.MpiLibrary;
import dev.cannonade.comm.backend.mpi.MpiProcess;
import dev.cannonade.comm.collective.Endpoint;
import dev.cannonade.core.settings.Settings;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// This process's place in an MPI job, from the first context until the JVM exits.
public final class MpiJob {
    private static final Pattern LAUNCHER_NAME = Pattern.compile("(mpi(run|exec)|orte|prte|hydra).*");
    private static @Nullable Endpoint world;

    private MpiJob() {}

    /// The endpoint over all ranks. The first call starts MPI, and waits for the other ranks to do the same.
    public static synchronized Endpoint join(Launcher launcher) {
        if (world == null) {
            MpiLibrary library = library(launcher);
            MpiProcess process = new MpiProcess(library);
            Endpoint endpoint = new Endpoint(process.world());
            Runtime.getRuntime().addShutdownHook(new Thread(() -> leave(process, endpoint), "cannonade-exit"));
            world = endpoint;
        }
        launcher.contradiction(world.wire().size(), library(launcher).description())
                .ifPresent(message -> {
                    throw new IllegalStateException(message);
                });
        return world;
    }

    private static MpiLibrary library(Launcher launcher) {
        Optional<String> chosen = Settings.get("mpi-library");
        if (chosen.isPresent()) {
            return MpiLibrary.load(List.of(chosen.get()))
                    .orElseThrow(() -> new IllegalArgumentException(
                            "the MPI library %s, named by CANNONADE_MPI_LIBRARY, cannot be loaded"
                                    .formatted(chosen.get())));
        }
        return MpiLibrary.load(launcher.libraries(launcherPrefixes()))
                .orElseThrow(() -> new IllegalStateException(
                        "no MPI library was found; load your site's MPI module or set CANNONADE_MPI_LIBRARY to its libmpi, and "
                                + launcher.remedy()));
    }

    private static List<Path> launcherPrefixes() {
        return Stream.iterate(
                        ProcessHandle.current().parent(),
                        Optional::isPresent,
                        process -> process.orElseThrow().parent())
                .flatMap(process -> process.orElseThrow().info().command().stream())
                .map(Path::of)
                .filter(command -> LAUNCHER_NAME
                        .matcher(String.valueOf(command.getFileName()))
                        .matches())
                .map(command -> command.resolveSibling("..").normalize())
                .toList();
    }

    private static void leave(MpiProcess process, Endpoint endpoint) {
        Wire wire = endpoint.wire();
        if (endpoint.isBusy() && wire.size() > 1) {
            wire.abort("the JVM of rank " + wire.rank() + " is exiting in the middle of a collective operation");
        }
        endpoint.exit("the JVM of rank " + wire.rank() + " has exited, while this rank still needs it");
        if (process.startedHere()) {
            endpoint.awaitOthers();
        }
        process.end();
    }
}
