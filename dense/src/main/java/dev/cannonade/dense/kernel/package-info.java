/// What one rank does to its own part of a dense matrix. Each device implements it; nothing here communicates.
package dev.cannonade.dense.kernel;
