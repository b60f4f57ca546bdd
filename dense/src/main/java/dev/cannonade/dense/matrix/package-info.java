/// The classes behind the public dense matrices. They check arguments and own memory, and leave the work to
/// `storage` and `algorithm`.
package dev.cannonade.dense.matrix;
