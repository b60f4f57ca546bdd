package dev.cannonade.core.settings;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/// How sizes, counts and choices are written in settings, options and messages, whatever the locale.
public final class Spelling {
    private static final String UNITS = "KMGT";
    private static final Pattern SIZE =
            Pattern.compile("(\\d+(?:\\.\\d+)?) ?(?:([KMGT])(?:I?B)?|B)?", Pattern.CASE_INSENSITIVE);

    private Spelling() {}

    /// Reads `512`, `64M` or `1.5GiB`. The units are powers of 1024.
    public static long parseBytes(String text) {
        Matcher match = SIZE.matcher(text.strip());
        if (!match.matches()) {
            throw new IllegalArgumentException("'" + text + "' is not a size such as 512M or 8G");
        }
        String unit = match.group(2);
        int power = unit == null ? 0 : 1 + UNITS.indexOf(unit.toUpperCase(Locale.ROOT));
        return (long) Math.scalb(Double.parseDouble(match.group(1)), 10 * power);
    }

    /// Writes a size with three digits or so, as in `1.50 GiB`.
    public static String bytes(long bytes) {
        if (bytes < 1024) {
            return bytes + " B";
        }
        int power = Math.min(UNITS.length(), (63 - Long.numberOfLeadingZeros(bytes)) / 10);
        double value = Math.scalb((double) bytes, -10 * power);
        int decimals = value < 10 ? 2 : value < 100 ? 1 : 0;
        return format("%." + decimals + "f %ciB", value, UNITS.charAt(power - 1));
    }

    /// Reads a whole number of 1 or more.
    public static int parseCount(String text) {
        if (!text.strip().matches("0*[1-9]\\d{0,8}")) {
            throw new IllegalArgumentException("'" + text + "' is not a whole number of 1 or more");
        }
        return Integer.parseInt(text.strip());
    }

    /// Reads `true` or `false`, in any letter case.
    public static boolean parseSwitch(String text) {
        return parseChoice(Switch.class, text) == Switch.TRUE;
    }

    private enum Switch {
        TRUE,
        FALSE
    }

    /// Writes `GPU_MPI` as `gpu-mpi`.
    public static String choice(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /// Reads what [#choice] writes, in any letter case.
    public static <E extends Enum<E>> E parseChoice(Class<E> type, String text) {
        List<E> values = List.of(type.getEnumConstants());
        return values.stream()
                .filter(value -> choice(value).equalsIgnoreCase(text.strip().replace('_', '-')))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("'%s' is not one of %s"
                        .formatted(text, values.stream().map(Spelling::choice).collect(Collectors.joining(", ")))));
    }

    /// [String#format] with a decimal point in every locale.
    @SuppressWarnings("AnnotateFormatMethod") // the annotation would be a dependency for users
    public static String format(String template, Object... values) {
        return String.format(Locale.ROOT, template, values);
    }
}
