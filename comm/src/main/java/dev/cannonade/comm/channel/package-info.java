/// Moves device data between ranks while kernels run. Algorithms see a channel, and never its transport.
package dev.cannonade.comm.channel;
