/// Finds the transports that all ranks support, and chooses among them.
package dev.cannonade.comm.channel.choice;
