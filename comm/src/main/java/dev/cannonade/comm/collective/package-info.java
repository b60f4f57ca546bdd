/// Groups of ranks over a wire: messages that notice a lost rank, collectives, and the agreement on errors.
package dev.cannonade.comm.collective;
