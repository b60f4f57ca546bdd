/// The little that a back end must do: move bytes between two ranks. All collectives are built on that, once, so
/// that every back end adds in the same order and notices a lost rank in the same way.
package dev.cannonade.comm.backend;
