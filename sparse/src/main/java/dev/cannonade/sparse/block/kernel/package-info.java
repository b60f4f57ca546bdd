/// The work on one rank's blocks. The CPU and the GPU each implement one small interface, and the rest is shared.
package dev.cannonade.sparse.block.kernel;
