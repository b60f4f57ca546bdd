/// The block kernels of the GPU. The `.cu` resources of this package hold the code and describe the layout.
package dev.cannonade.sparse.block.kernel.cuda;
