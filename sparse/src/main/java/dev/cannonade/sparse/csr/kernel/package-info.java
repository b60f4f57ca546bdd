/// The local product of sparse rows with dense ones. Only this package knows the device.
package dev.cannonade.sparse.csr.kernel;
