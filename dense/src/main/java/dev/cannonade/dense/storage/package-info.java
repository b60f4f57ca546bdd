/// Where the elements of a distributed dense matrix are, and how they get from one such layout to another.
package dev.cannonade.dense.storage;
