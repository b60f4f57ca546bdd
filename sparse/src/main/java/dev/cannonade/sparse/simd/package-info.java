/// Writes CPU kernels as bytecode at run time, so that the library loads without the Vector API.
package dev.cannonade.sparse.simd;
