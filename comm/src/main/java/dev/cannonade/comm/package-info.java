/// The [dev.cannonade.comm.Context] that every matrix lives in: one rank of a job, with its device.
package dev.cannonade.comm;
