/// The block kernels of the CPU. Blocks are column-major, and products run on Vector API register tiles.
package dev.cannonade.sparse.block.kernel.cpu;
