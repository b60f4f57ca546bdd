package dev.cannonade.bench.compare;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/// A command that prints a JSON object with `gflops` among its last lines.
record Program(String name, List<String> command, Map<String, String> environment) {
    private static final Pattern RATE = Pattern.compile("\"gflops\": *([0-9][0-9.eE+-]*)");
    private static final int SHOWN_CHARACTERS = 1500;

    /// The same, with one more variable set.
    Program with(String variable, String value) {
        Map<String, String> more = new HashMap<>(environment);
        more.put(variable, value);
        return new Program(name, command, more);
    }

    /// Runs it, and returns its rate.
    double gflops() {
        String output = run();
        return RATE.matcher(output)
                .results()
                .map(match -> Double.parseDouble(match.group(1)))
                .reduce((_, last) -> last)
                .orElseThrow(() -> failure("reported no rate", output));
    }

    /// Runs it, and returns what it printed.
    String run() {
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().putAll(environment);
        try {
            Process process = builder.start();
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            int status = process.onExit().join().exitValue();
            if (status != 0) {
                throw failure("exited with " + status, output);
            }
            return output;
        } catch (IOException e) {
            throw failure("could not be run", String.valueOf(e.getMessage()));
        }
    }

    private IllegalStateException failure(String what, String output) {
        return new IllegalStateException("'%s' %s: %s"
                .formatted(
                        String.join(" ", command),
                        what,
                        output.substring(Math.max(0, output.length() - SHOWN_CHARACTERS))
                                .strip()));
    }
}
