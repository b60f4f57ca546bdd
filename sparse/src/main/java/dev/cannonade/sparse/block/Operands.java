package dev.cannonade.sparse.block;

import dev.cannonade.comm.Context;
import dev.cannonade.sparse.block.operand.Operand;
import java.util.stream.IntStream;

/// Checks the inputs of an operation, and opens them for the code inside.
final class Operands {
    private Operands() {}

    static BlockSparseMatrix matrix(BlockOperand operand) {
        return switch (operand) {
            case BlockSparseMatrix matrix -> matrix;
            case TransposedView view -> view.matrix();
        };
    }

    /// The stored matrix behind `operand`, which must be open.
    static Operand operand(BlockOperand operand) {
        BlockSparseMatrix matrix = matrix(operand);
        return new Operand(matrix.layout(), matrix.blocks(), operand instanceof TransposedView);
    }

    /// Checks that each operand is open and belongs to `context`.
    static void requireUsable(Context context, BlockOperand... operands) {
        for (BlockOperand operand : operands) {
            if (!matrix(operand).context().equals(context)) {
                throw new IllegalArgumentException("the matrices belong to different contexts; make them all in one");
            }
            matrix(operand).requireOpen();
        }
    }

    /// Checks that two dimensions, which the two names describe, are cut alike.
    static void requireSame(String firstName, Blocking first, String secondName, Blocking second) {
        if (first.equals(second)) {
            return;
        }
        String detail = IntStream.range(0, Math.min(first.count(), second.count()))
                .filter(block -> first.size(block) != second.size(block))
                .mapToObj(block -> "; they first differ at block %d, with sizes %d and %d"
                        .formatted(block, first.size(block), second.size(block)))
                .findFirst()
                .orElse("");
        throw new IllegalArgumentException("the blockings do not match: %s are %s, but %s are %s%s"
                .formatted(firstName, first, secondName, second, detail));
    }

    static void requireSameShape(BlockOperand first, BlockOperand second) {
        requireSame("the rows of this matrix", first.rowBlocking(), "those of the other", second.rowBlocking());
        requireSame("the columns of this matrix", first.colBlocking(), "those of the other", second.colBlocking());
    }

    static void requireSquare(BlockOperand operand) {
        requireSame(
                "the rows of a matrix with a diagonal", operand.rowBlocking(), "its columns", operand.colBlocking());
    }

    /// What ranks compare to be sure that they pass the same operand.
    static String signature(BlockOperand operand) {
        return matrix(operand).signature() + (operand instanceof TransposedView ? " transposed" : "");
    }
}
