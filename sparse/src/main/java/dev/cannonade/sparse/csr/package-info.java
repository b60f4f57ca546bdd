/// Sparse matrices of single entries, such as graphs, and their products with tall dense matrices.
package dev.cannonade.sparse.csr;
