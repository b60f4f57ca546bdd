/// JMH suites that run on any ranks and device, and check their answers.
@org.jspecify.annotations.NullMarked
package dev.cannonade.bench.suites;
