/// The sparse rows' product on the CPU.
package dev.cannonade.sparse.csr.kernel.cpu;
