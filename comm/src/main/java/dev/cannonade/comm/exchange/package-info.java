/// The plans and the machinery behind neighbour exchange and gather-scatter.
package dev.cannonade.comm.exchange;
