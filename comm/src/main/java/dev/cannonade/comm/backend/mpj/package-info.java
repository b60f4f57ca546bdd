/// The back end over MPJ Express. It is on the launcher's class path and not on ours, so it is bound by
/// reflection.
package dev.cannonade.comm.backend.mpj;
