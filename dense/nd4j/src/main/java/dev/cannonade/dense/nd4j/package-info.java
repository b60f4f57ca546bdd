/// ND4J's arrays to and from dense matrices. It uses the public API alone.
@org.jspecify.annotations.NullMarked
package dev.cannonade.dense.nd4j;
