/// The CPU as a device: host memory and a team of threads.
package dev.cannonade.core.device.cpu;
