package dev.cannonade.core.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cannonade.core.settings.Settings;
import dev.cannonade.core.settings.Spelling;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// A child process of a test, ended with all of its own children if it outlasts its limit.
public final class Launch {
    /** Children are short-lived, and would spend most of their time in the optimising compiler. */
    private static final String QUICK_START = "-XX:TieredStopAtLevel=1";

    private final List<String> command = new ArrayList<>();
    private final Map<String, String> environment = new HashMap<>();
    private final List<String> hidden = new ArrayList<>();
    private Duration limit = Duration.ofMinutes(3);
    private Path directory = Environment.root();

    /** The launchers of the two families of MPI. */
    public enum Mpi {
        OPEN_MPI,
        MPICH;

        /** The start of a command line for this many ranks, however few the cores. */
        public Launch launch(int ranks) {
            String count = Integer.toString(ranks);
            return this == MPICH
                    ? of(program(), "-np", count)
                    : of(program(), "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-np", count);
        }

        public String program() {
            return Settings.get("test-" + Spelling.choice(this))
                    .orElseGet(() -> Environment.program(this == MPICH ? "mpirun.mpich" : "mpirun.openmpi")
                            .toString());
        }
    }

    /** What a process did. */
    public record Outcome(int status, String out, String err, Duration took) {
        public Outcome succeeded() {
            assertThat(status).as("status, with this output:%n%s%s", out, err).isZero();
            return this;
        }
    }

    public static Launch of(String... words) {
        return new Launch().with(words);
    }

    public Launch with(String... words) {
        command.addAll(List.of(words));
        return this;
    }

    /** Appends the command line of a JVM like this one. */
    public Launch java(Class<?> main, String... arguments) {
        return with(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED")
                .with(QUICK_START, "-XX:+UseSerialGC", "-Xmx1g", "-Dproject.root=" + Environment.root())
                .with("-cp", System.getProperty("java.class.path"), main.getName())
                .with(arguments);
    }

    /** The command that runs a main class on ranks of MPJ Express. Its status is always 0. */
    public static Launch mpj(int ranks, Class<?> main, String... arguments) {
        Path home = Environment.mpjHome();
        Path bin = Path.of(System.getProperty("java.home"), "bin");
        return of(
                        bin.resolve("java").toString(),
                        "-jar",
                        home.resolve("lib/starter.jar").toString(),
                        "-np",
                        Integer.toString(ranks))
                .with(
                        "--enable-native-access=ALL-UNNAMED",
                        QUICK_START,
                        "-Xmx" + heap(ranks),
                        "-cp",
                        System.getProperty("java.class.path"),
                        main.getName())
                .with(arguments)
                .env("MPJ_HOME", home.toString())
                .env("PATH", bin + ":" + System.getenv("PATH"))
                .env(
                        "JDK_JAVA_OPTIONS",
                        "-Xbootclasspath/a:"
                                + System.getenv().getOrDefault("MPJ_LOG4J", "/usr/share/java/log4j-1.2.jar"));
    }

    private static String heap(int ranks) {
        return Settings.get("test-large").isPresent() ? "10g" : ranks + "g";
    }

    /** Appends one of the project's scripts, which will use the classes under test. */
    public Launch script(String name) {
        environment.putIfAbsent("CANNONADE_JAVA_OPTS", QUICK_START);
        return env("JAVA_HOME", System.getProperty("java.home"))
                .env("CANNONADE_CLASSPATH", System.getProperty("java.class.path"))
                .with(Environment.root().resolve(name).toString());
    }

    public Launch env(String name, String value) {
        environment.put(name, value);
        return this;
    }

    /** Keeps a variable of the tests' own environment from the process. */
    public Launch without(String name) {
        hidden.add(name);
        return this;
    }

    public Launch in(Path folder) {
        directory = folder;
        return this;
    }

    public Launch within(Duration time) {
        limit = time;
        return this;
    }

    public Outcome run() {
        try {
            Path out = Files.createTempFile("cannonade", ".out");
            Path err = Files.createTempFile("cannonade", ".err");
            try {
                return run(out, err);
            } finally {
                Files.delete(out);
                Files.delete(err);
            }
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private Outcome run(Path out, Path err) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
        hidden.forEach(builder.environment()::remove);
        builder.environment().putAll(environment);
        long start = System.nanoTime();
        Process process =
                builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
        boolean ended = process.waitFor(limit);
        if (!ended) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().waitFor();
        }
        Outcome outcome = new Outcome(
                process.exitValue(),
                // Open MPI 5 follows its own warnings with a NUL on standard output.
                Files.readString(out, ISO_8859_1).replace("\0", ""),
                Files.readString(err, ISO_8859_1),
                Duration.ofNanos(System.nanoTime() - start));
        assertThat(ended).as("ended in time: %s", outcome).isTrue();
        return outcome;
    }
}
