/// Finds and loads native libraries, and binds the C library.
package dev.cannonade.core.natives;
