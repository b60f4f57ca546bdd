/// Finds out how this process was started, and connects it to the other ranks.
package dev.cannonade.comm.launch;
