/// The calls, time, flops and bytes of each step of one rank.
package dev.cannonade.core.timing;
