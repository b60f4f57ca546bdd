/// Factorisations of dense matrices, and the solvers that use them.
package dev.cannonade.dense.factor;
