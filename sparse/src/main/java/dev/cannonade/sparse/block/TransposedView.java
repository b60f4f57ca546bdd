package dev.cannonade.sparse.block;

/// The transpose of a matrix, not yet made.
record TransposedView(BlockSparseMatrix matrix) implements BlockOperand {
    @Override
    public Blocking rowBlocking() {
        return matrix.colBlocking();
    }

    @Override
    public Blocking colBlocking() {
        return matrix.rowBlocking();
    }

    @Override
    public BlockOperand transposed() {
        return matrix;
    }

    @Override
    public BlockSparseMatrix copy() {
        return BlockSparseMatrix.copyOf(
                this, "transpose", () -> Operands.operand(this).naturalLayout());
    }
}
