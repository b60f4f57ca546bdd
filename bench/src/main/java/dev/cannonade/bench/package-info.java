/// Benchmarks: the `bench/run` command, with JMH suites, a comparison with other libraries, and a scaling model.
@org.jspecify.annotations.NullMarked
package dev.cannonade.bench;
