/// Distributed dense matrices: block-cyclic ones, and tall ones that are split by rows.
package dev.cannonade.dense;
