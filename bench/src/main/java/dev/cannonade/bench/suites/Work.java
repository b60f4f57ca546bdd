package dev.cannonade.bench.suites;

/// What one run does.
///
/// @param key the JSON key of its rate, in billions a second
public record Work(double amount, String key) {
    static Work flops(double flops) {
        return new Work(flops, "gflops");
    }

    static Work bytes(double bytes) {
        return new Work(bytes, "gbs");
    }
}
