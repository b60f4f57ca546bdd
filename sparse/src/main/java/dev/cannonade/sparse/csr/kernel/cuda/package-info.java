/// The sparse rows' product on a GPU: our own kernels, cuSPARSE's, and the choice between them.
package dev.cannonade.sparse.csr.kernel.cuda;
