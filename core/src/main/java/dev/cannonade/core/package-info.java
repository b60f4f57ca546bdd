/// The exceptions that Cannonade throws, and the kinds of device it computes on.
package dev.cannonade.core;
