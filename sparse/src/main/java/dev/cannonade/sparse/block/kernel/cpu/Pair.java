package dev.cannonade.sparse.block.kernel.cpu;

import dev.cannonade.core.memory.Host;

/// The record of one block product, in host memory. Those of one block of C form a linked list that ends in 0.
final class Pair {
    /// The fields, as indices of longs: A's block, its number of columns, B's packed block, and the next pair.
    static final int A = 0;

    static final int DEPTH = 1;
    static final int B = 2;
    static final int NEXT = 3;

    /// The blocks of a later pair, which a fetching tile asks for meanwhile.
    static final int LATER_A = 4;

    static final int LATER_B = 5;
    static final int BYTES = 6 * Long.BYTES;

    private Pair() {}

    static void set(long pair, long a, long depth, long b, long next) {
        Host.setLong(pair, A, a);
        Host.setLong(pair, DEPTH, depth);
        Host.setLong(pair, B, b);
        Host.setLong(pair, NEXT, next);
    }

    /// Has `pair` fetch the blocks of `later`.
    static void fetch(long pair, long later) {
        Host.setLong(pair, LATER_A, Host.getLong(later, A));
        Host.setLong(pair, LATER_B, Host.getLong(later, B));
    }
}
