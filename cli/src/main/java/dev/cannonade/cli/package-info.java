/// The commands. Each parses its options, calls the library and prints; none holds an algorithm.
package dev.cannonade.cli;
