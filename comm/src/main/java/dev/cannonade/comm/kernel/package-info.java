/// The few kernels that communication needs, on either device.
package dev.cannonade.comm.kernel;
