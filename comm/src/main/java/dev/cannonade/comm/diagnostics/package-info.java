/// What the commands `doctor`, `links` and `jacobi` measure and judge.
package dev.cannonade.comm.diagnostics;
