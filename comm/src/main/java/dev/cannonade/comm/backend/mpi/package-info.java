/// The back end over the site's MPI library, bound through `java.lang.foreign` with no C shim.
package dev.cannonade.comm.backend.mpi;
