/// The back end whose ranks are threads of one JVM.
package dev.cannonade.comm.backend.threads;
