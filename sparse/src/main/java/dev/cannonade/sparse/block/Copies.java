package dev.cannonade.sparse.block;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import dev.cannonade.comm.Context;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.Symmetry;
import dev.cannonade.sparse.block.kernel.BlockPattern;
import dev.cannonade.sparse.block.kernel.Elementwise;
import dev.cannonade.sparse.block.kernel.Mask;
import dev.cannonade.sparse.block.operand.BlockRouting;
import dev.cannonade.sparse.block.operand.HostBlocks;
import dev.cannonade.sparse.block.operand.Operand;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.Layout;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/// The operations that make a new matrix from the values of another.
final class Copies {
    private Copies() {}

    static BlockSparseMatrix of(BlockOperand source, String name, Supplier<Layout> target, Object... shared) {
        Stored x = Operands.stored(source);
        return x.compute(
                name,
                () -> {},
                operation -> {
                    Layout layout = operation.obtain(target);
                    return x.result(operation, layout, Operands.operand(source).copyTo(x.context(), operation, layout));
                },
                Operands.signature(source),
                shared);
    }

    static BlockSparseMatrix withSymmetry(BlockSparseMatrix matrix, Symmetry wanted) {
        Stored x = matrix.stored();
        if (wanted == Symmetry.GENERAL
                || x.layout().with(wanted).symmetry() == x.layout().symmetry()) {
            return of(matrix, "withSymmetry", () -> x.layout().with(wanted), wanted);
        }
        return x.compute(
                "withSymmetry",
                () -> Operands.requireSquare(x.layout()),
                operation -> {
                    Layout layout = x.layout().with(wanted);
                    Layout general = layout.with(Symmetry.GENERAL);
                    Blocks own = new Operand(x.layout(), x.blocks()).viewIn(x.context(), operation, general);
                    Blocks mirror = new Operand(
                                    x.layout(), x.blocks(), true, wanted.realSign() != wanted.imaginarySign())
                            .viewIn(x.context(), operation, general);
                    Blocks mean = operation.obtain(() -> x.algebra()
                            .allocate(
                                    operation.scope(),
                                    BlockPattern.union(0, own, mirror).under(Mask.upper(layout))));
                    x.algebra().kernels().combine(mean, 0.5, own, 0.5 * wanted.realSign(), mirror);
                    return x.result(operation, layout, mean);
                },
                wanted);
    }

    static BlockSparseMatrix converted(Stored x, ElementType type) {
        return x.compute(
                "convert",
                () -> {},
                operation -> {
                    Layout layout = x.layout().with(type);
                    int from = x.layout().type().parts();
                    int to = type.parts();
                    return x.result(operation, layout, operation.obtain(() -> {
                        try (HostBlocks host = HostBlocks.download(x.context().hardware(), x.layout(), x.blocks())) {
                            return operation
                                    .scope()
                                    .own(host.upload(
                                            layout,
                                            (values, index) -> index % to < from
                                                    ? values.getAtIndex(JAVA_DOUBLE, index / to * from + index % to)
                                                    : 0));
                        }
                    }));
                },
                type);
    }

    static BlockSparseMatrix hadamard(Stored x, BlockOperand other) {
        return x.compute(
                "hadamard",
                () -> Operands.requireLike(x, other),
                operation -> {
                    Symmetry mine = x.layout().symmetry();
                    boolean halves = mine.realSign() == 1
                            && mine == Operands.stored(other).layout().symmetry();
                    Layout layout = halves ? x.layout() : x.layout().with(Symmetry.GENERAL);
                    Blocks left = new Operand(x.layout(), x.blocks()).viewIn(x.context(), operation, layout);
                    Blocks right = Operands.operand(other).viewIn(x.context(), operation, layout);
                    return x.result(
                            operation,
                            layout,
                            operation.obtain(() -> x.algebra()
                                    .mapped(
                                            operation.scope(),
                                            layout,
                                            Mask.within(right),
                                            Elementwise.of(Elementwise.Kind.PRODUCT),
                                            left,
                                            right)));
                },
                Operands.signature(other));
    }

    static BlockSparseMatrix diagonalBlocks(Stored x) {
        return x.compute("diagonalBlocks", () -> Operands.requireSquare(x.layout()), operation -> {
            Blocks diagonal = operation.obtain(() -> x.algebra()
                    .allocate(
                            operation.scope(),
                            BlockPattern.union(0, x.blocks()).under(Mask.of(x.layout(), row -> row, row -> row + 1))));
            x.algebra().kernels().combine(diagonal, 1, x.blocks(), 0, x.blocks());
            return x.result(operation, x.layout(), diagonal);
        });
    }

    static BlockSparseMatrix reblocked(Stored x, Blocking rows, Blocking cols) {
        Layout old = x.layout();
        Layout layout =
                old.with(rows.equals(cols) ? old.symmetry() : Symmetry.GENERAL).balanced(rows, cols);
        try (BlockBuilder builder = new BlockBuilder(x.context(), layout)) {
            x.compute(
                    "reblock",
                    () -> {
                        if (rows.length() != old.rows().blocking().length()
                                || cols.length() != old.cols().blocking().length()) {
                            throw new IllegalArgumentException(
                                    "the new blockings cover %d x %d elements, but the matrix is %d x %d"
                                            .formatted(
                                                    rows.length(),
                                                    cols.length(),
                                                    old.rows().blocking().length(),
                                                    old.cols().blocking().length()));
                        }
                    },
                    operation -> operation.obtain(() -> {
                        try (HostBlocks host = HostBlocks.download(x.context().hardware(), old, x.blocks())) {
                            builder.addStored(host.nonzeros());
                        }
                        return builder;
                    }));
            return builder.build();
        }
    }

    /// Every rank hears of every block, and keeps those that it owns in `target`.
    static BlockSparseMatrix replicated(Stored x, Context target) {
        Layout old = x.layout();
        Blocking rows = old.rows().blocking();
        Blocking cols = old.cols().blocking();
        try (BlockBuilder builder = BlockBuilder.balanced(target, rows, cols, old.symmetry(), old.type())) {
            x.compute("replicate", () -> {}, operation -> {
                HostBlocks host = operation.obtain(() ->
                        operation.scope().own(HostBlocks.download(x.context().hardware(), old, x.blocks())));
                BlockRouting.route(
                        operation,
                        old,
                        host,
                        IntStream.range(0, host.count()).iterator(),
                        (_, _) -> IntStream.range(0, x.context().size()),
                        (row, col, values) -> {
                            if (builder.owns(row, col)) {
                                builder.put(row, col, values);
                            }
                        });
                return builder;
            });
            return builder.build();
        }
    }
}
