package dev.cannonade.bench.suites;

import dev.cannonade.core.settings.Spelling;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/// One operation on prepared data, which lives as long as its context. All methods are collective.
interface Workload {
    /// Restores what a run changes. It is not timed.
    default void reset() {}

    /// Does the operation.
    void run();

    /// Checks the answer of the last run, and returns the work that it did.
    ///
    /// @throws IllegalStateException if the answer is wrong
    Work check();

    /// Fails unless an error is within its bound. NaN is not.
    static void require(String what, double error, double bound) {
        if (!(Math.abs(error) <= bound)) {
            throw new IllegalStateException(
                    Spelling.format("the answer is wrong: %s is %.3g, above %.3g", what, error, bound));
        }
    }

    /// Compares two ways to the same vector.
    static void requireClose(String what, double[] actual, double[] expected) {
        double size = DoubleStream.of(expected).map(Math::abs).reduce(0, Math::max);
        require("the largest error of " + what, distance(actual, expected), 1e-10 * size);
    }

    /// The largest difference between two vectors, or NaN if there is one.
    static double distance(double[] first, double[] second) {
        return IntStream.range(0, second.length)
                .mapToDouble(i -> Math.abs(first[i] - second[i]))
                .reduce(0, Math::max);
    }

    /// The same random vector on every rank. A product is checked by what it does to one.
    static double[] probe(int length) {
        return new SplittableRandom(length).doubles(length, -1, 1).toArray();
    }
}
