/// What the CPU and a GPU have in common: memory, ordered queues and events.
package dev.cannonade.core.device;
