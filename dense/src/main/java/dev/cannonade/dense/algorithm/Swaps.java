package dev.cannonade.dense.algorithm;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;

/// The row swaps of one panel of an LU factorisation, as one permutation.
///
/// The panel's top rows are the first `sources.length`. A row under them can only receive one of those.
///
/// @param sources the row whose contents end in each top row
/// @param successors for each source under the top rows, the top row whose contents end there; otherwise -1
record Swaps(int[] sources, int[] successors) {
    /// Composes LAPACK's pivots for a panel of `height` rows. One that is out of range, as NaN can cause, swaps
    /// nothing.
    static Swaps of(int[] pivots, int height) {
        int[] top = IntStream.range(0, pivots.length).toArray();
        Map<Integer, Integer> under = new HashMap<>();
        for (int i = 0; i < top.length; i++) {
            int other = pivots[i] > i && pivots[i] <= height ? pivots[i] - 1 : i;
            int leaving = top[i];
            if (other < top.length) {
                top[i] = top[other];
                top[other] = leaving;
            } else {
                top[i] = under.getOrDefault(other, other);
                under.put(other, leaving);
            }
        }
        return new Swaps(
                top,
                IntStream.of(top).map(source -> under.getOrDefault(source, -1)).toArray());
    }

    /// The rows that are read, in the order of [#targets].
    int[] origins() {
        return IntStream.concat(IntStream.of(sources), IntStream.of(successors).filter(row -> row >= 0))
                .toArray();
    }

    /// The rows that are written.
    int[] targets() {
        return IntStream.concat(
                        IntStream.range(0, sources.length),
                        IntStream.of(sources).filter(row -> row >= sources.length))
                .toArray();
    }

    /// Given the row that each row holds after some later swaps, returns the same for these swaps and then those.
    /// `later` covers the rows under the top ones, and counts from there.
    int[] followedBy(int[] later) {
        int width = sources.length;
        int[] own = IntStream.range(0, width + later.length).toArray();
        int[] origins = origins();
        int[] targets = targets();
        for (int i = 0; i < targets.length; i++) {
            own[targets[i]] = origins[i];
        }
        int[] both = Arrays.copyOf(sources, own.length);
        for (int row = 0; row < later.length; row++) {
            both[width + row] = own[width + later[row]];
        }
        return both;
    }
}
