package dev.cannonade.sparse.block;

/// A block-sparse matrix, or a view of its transpose, as the input of an operation. A view owns nothing.
public sealed interface BlockOperand permits BlockSparseMatrix, TransposedView {
    /// How the rows are cut.
    Blocking rowBlocking();

    /// How the columns are cut.
    Blocking colBlocking();

    /// A view of the transpose. It moves no data, and is not collective.
    BlockOperand transposed();

    /// A new matrix with these values. Collective.
    BlockSparseMatrix copy();

    /// The new matrix `this * right`. Collective.
    default BlockSparseMatrix times(BlockOperand right) {
        return times(right, MultiplyOptions.DEFAULT);
    }

    /// The new matrix `alpha * this * right`, filtered. Collective.
    default BlockSparseMatrix times(BlockOperand right, MultiplyOptions options) {
        return BlockSparseMatrix.product(this, right, options);
    }
}
