/// The example that needs ND4J.
@org.jspecify.annotations.NullMarked
package dev.cannonade.examples.nd4j;
