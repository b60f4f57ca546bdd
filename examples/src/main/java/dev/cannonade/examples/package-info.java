/// Short complete programs, each of which `examples/run NAME` starts alone or under a launcher.
package dev.cannonade.examples;
