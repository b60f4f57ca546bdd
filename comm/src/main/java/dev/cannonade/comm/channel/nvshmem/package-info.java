/// The transport over NVSHMEM's host API: whole chunks in one put with a signal, never single elements.
package dev.cannonade.comm.channel.nvshmem;
