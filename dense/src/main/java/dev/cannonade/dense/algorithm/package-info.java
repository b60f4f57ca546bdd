/// The distributed products and factorisations. They are written once, against the layouts of `storage` and the
/// kernels' interface.
package dev.cannonade.dense.algorithm;
