package dev.cannonade.cli;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/// Prints the script that completes commands and options.
@Command(
        name = "completion",
        description = "Print the completion script for bash and zsh.",
        footer = "%nExample: source <(cannonade completion)")
final class CompletionCommand implements Runnable {
    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public void run() {
        CommandLine root = Objects.requireNonNull(spec).root().commandLine();
        root.getOut().println(AutoComplete.bash("cannonade", root));
    }
}
