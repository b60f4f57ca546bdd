/// Brings matrices into the form that an operation needs: from the host or a file, transposed, or onto other
/// ranks.
package dev.cannonade.sparse.block.operand;
