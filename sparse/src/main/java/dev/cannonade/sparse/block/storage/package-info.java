/// Where the blocks of a matrix are: on which rank, and where in its device's memory.
package dev.cannonade.sparse.block.storage;
