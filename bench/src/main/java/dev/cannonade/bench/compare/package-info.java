/// Runs Cannonade and its peers in turn, and reports the ratios.
@org.jspecify.annotations.NullMarked
package dev.cannonade.bench.compare;
