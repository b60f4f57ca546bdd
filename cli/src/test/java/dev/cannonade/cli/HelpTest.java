package dev.cannonade.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cannonade.core.testing.Launch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class HelpTest {
    @TempDir
    Path folder;

    @Test
    void everyCommandShowsAnExampleThatParses() {
        CommandLine root = new CommandLine(Main.class);
        root.getSubcommands().keySet().forEach(name -> {
            Matcher example = Pattern.compile("Example:.*cannonade (" + name + "[^)>|]*)")
                    .matcher(String.join(
                            "",
                            root.getSubcommands()
                                    .get(name)
                                    .getCommandSpec()
                                    .usageMessage()
                                    .footer()));
            assertThat(example.find()).as(name).isTrue();
            assertThat(new CommandLine(Main.class)
                            .parseArgs(example.group(1).strip().split(" ", -1))
                            .hasSubcommand())
                    .isTrue();
            assertThat(Run.of(name + " --help").out()).contains("Example:");
        });
    }

    @Test
    void bashCompletesCommandsOptionsAndValues() throws IOException {
        Files.writeString(folder.resolve("script"), Run.of("completion").out());
        Map.of("cannonade dens", "density", "cannonade info --sp", "--spy", "cannonade hpl --transport nv", "nvshmem")
                .forEach((typed, wanted) -> assertThat(Launch.of(
                                        "bash",
                                        "-c",
                                        ". ./script; COMP_LINE=$1; COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _complete_cannonade; echo \"${COMPREPLY[@]}\"",
                                        "-",
                                        typed)
                                .in(folder)
                                .run()
                                .out()
                                .strip())
                        .isEqualTo(wanted));
    }
}
