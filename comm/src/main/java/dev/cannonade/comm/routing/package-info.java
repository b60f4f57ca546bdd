/// Sends records to the ranks that own them. Builders, readers, writers and conversions all go through here.
package dev.cannonade.comm.routing;
