/// The transport over NCCL's sends and receives.
package dev.cannonade.comm.channel.nccl;
