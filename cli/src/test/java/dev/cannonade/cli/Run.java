package dev.cannonade.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cannonade.core.testing.Launch;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// One run of the command inside the test's JVM.
record Run(int status, String out, String err) {
    /** Splits {@code line} at spaces, and puts the {@code values} in place of the question marks. */
    static Run of(String line, Object... values) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.run(new PrintWriter(out), new PrintWriter(err), words(line, values));
        return new Run(status, out.toString(), err.toString());
    }

    static Run of(Launch launch, String line, Object... values) {
        Launch.Outcome outcome =
                launch.script("cannonade").with(words(line, values)).run();
        return new Run(outcome.status(), outcome.out(), outcome.err());
    }

    private static String[] words(String line, Object... values) {
        Iterator<Object> next = List.of(values).iterator();
        return Stream.of(line.split(" ", -1))
                .map(word -> word.equals("?") ? next.next().toString() : word)
                .toArray(String[]::new);
    }

    /** The first value of a key, in the one JSON object of a run that succeeded. */
    String text(String key) {
        assertThat(status).as(err).isZero();
        assertThat(out).matches("\\{.*}\n");
        Matcher value = Pattern.compile("\"" + key + "\": \"?([^,\"}]*)").matcher(out);
        assertThat(value.find()).as("%s in %s", key, out).isTrue();
        return value.group(1);
    }

    double number(String key) {
        return Double.parseDouble(text(key));
    }

    void assertClose(String key, double expected, double relative) {
        assertThat(number(key)).as(key).isCloseTo(expected, within(relative * Math.abs(expected)));
    }

    /** Every value of a key. */
    List<String> all(String key) {
        assertThat(out).as(err).matches("\\{.*}\n");
        return Pattern.compile("\"" + key + "\": \"?([^,\"}]*)")
                .matcher(out)
                .results()
                .map(value -> value.group(1))
                .toList();
    }

    /** Checks for one sentence, and no result. */
    void assertRefused(int expectedStatus, String... words) {
        assertThat(err)
                .startsWith("cannonade: ")
                .hasLineCount(1)
                .contains(words)
                .doesNotContain("Exception");
        assertThat(status).isEqualTo(expectedStatus);
        assertThat(out).isEmpty();
    }
}
