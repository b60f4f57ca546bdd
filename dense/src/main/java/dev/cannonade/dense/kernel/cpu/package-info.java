/// The dense kernels on the CPU: a BLAS library, called on one thread at a time, and loops for the rest.
package dev.cannonade.dense.kernel.cpu;
