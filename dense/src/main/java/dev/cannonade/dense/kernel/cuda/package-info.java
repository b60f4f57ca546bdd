/// The dense kernels on a GPU: cuBLAS, cuSOLVER and `dense.cu`.
package dev.cannonade.dense.kernel.cuda;
