/// Settings from properties and the environment, the spelling of their values, and warnings that are logged once.
package dev.cannonade.core.settings;
