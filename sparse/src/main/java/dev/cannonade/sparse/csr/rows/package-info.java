/// The rows of a CSR matrix in host memory, and how they are gathered from entries.
package dev.cannonade.sparse.csr.rows;
