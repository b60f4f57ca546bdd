/// The Linpack benchmark: HPL's problem and check, solved by the library's own LU.
package dev.cannonade.dense.hpl;
