/// Functions of block-sparse matrices by filtered products, as linear-scaling electronic structure codes use them.
///
/// Written on the public API alone.
package dev.cannonade.sparse.functions;
