package dev.cannonade.sparse.csr;

import dev.cannonade.core.formats.EntryReader;
import dev.cannonade.sparse.csr.rows.RowShare;

/// The transpose of a matrix, not yet made.
record TransposedCsr(CsrMatrix matrix) implements CsrOperand {
    @Override
    public int rows() {
        return matrix.cols();
    }

    @Override
    public int cols() {
        return matrix.rows();
    }

    @Override
    public CsrOperand transposed() {
        return matrix;
    }

    @Override
    public CsrMatrix copy() {
        return matrix.derive(
                "transpose",
                () -> {},
                operation -> RowShare.balanced(
                        operation,
                        rows(),
                        cols(),
                        operation.obtain(() -> EntryReader.drain(matrix.share().entries(true)))));
    }
}
