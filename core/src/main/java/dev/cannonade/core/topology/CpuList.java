package dev.cannonade.core.topology;

import java.util.BitSet;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// Linux's notation for a set of cores, as in `0-3,8,10-11`.
public final class CpuList {
    private static final int MAX_CPUS = 1 << 16;
    private static final Pattern RANGE = Pattern.compile("(\\d{1,5})(?:-(\\d{1,5}))?");

    private CpuList() {}

    /// Reads a list; blank text is the empty set.
    public static BitSet parse(String text) {
        BitSet cpus = new BitSet();
        for (String part : text.isBlank() ? new String[0] : text.split(",", -1)) {
            Matcher range = RANGE.matcher(part.strip());
            int first = range.matches() ? Integer.parseInt(range.group(1)) : -1;
            int last = first < 0 || range.group(2) == null ? first : Integer.parseInt(range.group(2));
            if (first < 0 || last < first || last >= MAX_CPUS) {
                throw new IllegalArgumentException("'" + text + "' is not a list of cores such as 0-3,8");
            }
            cpus.set(first, last + 1);
        }
        return cpus;
    }

    /// Writes what [#parse] reads.
    public static String format(BitSet cpus) {
        StringJoiner text = new StringJoiner(",");
        for (int first = cpus.nextSetBit(0); first >= 0; first = cpus.nextSetBit(cpus.nextClearBit(first))) {
            int last = cpus.nextClearBit(first) - 1;
            text.add(first == last ? Integer.toString(first) : first + "-" + last);
        }
        return text.toString();
    }
}
