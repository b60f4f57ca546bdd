/// Pooled memory outside the Java heap, on the host or a GPU, under a budget.
package dev.cannonade.core.memory;
