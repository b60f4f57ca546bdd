/// Distributed block-sparse matrices and their products.
///
/// Sends through `dev.cannonade.comm` and computes through one interface of kernels. It calls neither MPI nor
/// CUDA.
package dev.cannonade.sparse.block;
