/// What `examples/run` needs to start an example under `mpjrun`.
package dev.cannonade.examples.mpj;
