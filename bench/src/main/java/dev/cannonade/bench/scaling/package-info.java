/// Predicts the time of a block-sparse product on many devices.
@org.jspecify.annotations.NullMarked
package dev.cannonade.bench.scaling;
