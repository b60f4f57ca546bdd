package dev.cannonade.sparse.block;

import dev.cannonade.comm.Context;
import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.comm.Reduction;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.runtime.RankContext;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.InvalidInputException;
import dev.cannonade.core.OutputException;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.dense.Dense;
import dev.cannonade.dense.DenseMatrix;
import dev.cannonade.dense.DenseOptions;
import dev.cannonade.sparse.block.cannon.Cannon;
import dev.cannonade.sparse.block.kernel.LocalAlgebra;
import dev.cannonade.sparse.block.operand.BlockFiles;
import dev.cannonade.sparse.block.operand.Measures;
import dev.cannonade.sparse.block.operand.Operand;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.Layout;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/// A distributed matrix of dense blocks, most of them absent. It lives on its context's device until it is closed.
///
/// Indices start at 0, and a block's values are listed column by column. An operation that throws leaves the
/// matrix as it was. Results are the same bit for bit for a given build, device model and process grid, whatever
/// the threads, memory budget, back end or transport.
public final class BlockSparseMatrix implements BlockOperand, AutoCloseable {
    private final RankContext context;
    private final Layout layout;
    private final long serial;
    private @Nullable Blocks blocks;
    private long version;

    /// Takes over `blocks`. Every rank makes its part of a matrix in the same operation.
    BlockSparseMatrix(RankContext context, Layout layout, Blocks blocks) {
        this.context = context;
        this.layout = layout;
        this.blocks = blocks;
        serial = context.nextSerial();
        context.adopt(this);
    }

    /// Starts a matrix with a balanced distribution on the squarest grid. Not collective, but building it is.
    public static BlockBuilder builder(Context context, Blocking rows, Blocking cols) {
        return builder(context, rows, cols, Distribution.balanced(ProcessGrid.squarest(context.size()), rows, cols));
    }

    /// Starts a matrix with this distribution. Not collective, but building it is.
    public static BlockBuilder builder(Context context, Blocking rows, Blocking cols, Distribution distribution) {
        return new BlockBuilder(RankContext.of(context), distribution.layout(context, rows, cols));
    }

    /// A matrix with no blocks. Collective.
    public static BlockSparseMatrix zero(Context context, Blocking rows, Blocking cols) {
        return builder(context, rows, cols).build();
    }

    /// The identity. Collective.
    public static BlockSparseMatrix identity(Context context, Blocking blocking) {
        try (Scope scope = new Scope()) {
            BlockSparseMatrix identity = scope.own(zero(context, blocking, blocking));
            identity.addToDiagonal(1);
            return scope.release(identity);
        }
    }

    /// Reads a real Matrix Market file, gzipped or not. Only rank 0 needs to see it. Collective.
    ///
    /// @throws InvalidInputException if the file is missing, malformed, or not of the blockings' shape
    public static BlockSparseMatrix read(Context context, Path file, Blocking rows, Blocking cols) {
        try (BlockBuilder builder = builder(context, rows, cols)) {
            builder.addFile(file);
            return builder.build();
        }
    }

    /// The blocks of a dense matrix that hold a nonzero. The values pass through host memory. Collective.
    public static BlockSparseMatrix of(Dense dense, Blocking rows, Blocking cols) {
        return DenseConversions.fromDense(dense, rows, cols);
    }

    /// A new dense matrix with these values, which pass through host memory. Collective.
    public DenseMatrix toDense(DenseOptions options) {
        return DenseConversions.toDense(this, options);
    }

    /// Writes the nonzero elements as a Matrix Market file, gzipped if the name ends in `.gz`. Rank 0 writes it,
    /// and a file of that name is replaced only on success. Collective.
    ///
    /// @throws OutputException if it cannot be written
    public void write(Path file) {
        perform("write", this::requireOpen, operation -> BlockFiles.write(context, operation, layout, blocks(), file));
    }

    /// The context that it lives in.
    public Context context() {
        return context;
    }

    @Override
    public Blocking rowBlocking() {
        return layout.rows().blocking();
    }

    @Override
    public Blocking colBlocking() {
        return layout.cols().blocking();
    }

    /// Which rank owns each block.
    public Distribution distribution() {
        return Distribution.of(
                layout.grid(), layout.rows().owners(), layout.cols().owners());
    }

    /// Which blocks stand for others.
    public Symmetry symmetry() {
        return Symmetry.GENERAL;
    }

    /// The numbers that it holds.
    public ElementType elementType() {
        return ElementType.DOUBLE;
    }

    /// The number of stored blocks on all ranks. Collective.
    public long blockCount() {
        return compute(
                "blockCount",
                this::requireOpen,
                operation -> operation.all().allReduce(blocks().count(), Reduction.SUM));
    }

    /// The share of the elements that lie in stored blocks, from 0 to 1. Collective.
    public double occupancy() {
        long stored = compute(
                "occupancy",
                this::requireOpen,
                operation -> operation.all().allReduce(blocks().elements(), Reduction.SUM));
        return stored == 0
                ? 0
                : stored / ((double) rowBlocking().length() * colBlocking().length());
    }

    /// A copy of this rank's blocks, to read. Not collective.
    public LocalBlocks localBlocks() {
        return context.local(() -> new LocalBlocks(this, false));
    }

    /// A copy of this rank's blocks, whose changes reach the matrix when it is closed. Not collective.
    public LocalBlocks editLocalBlocks() {
        return context.local(() -> new LocalBlocks(this, true));
    }

    @Override
    public BlockOperand transposed() {
        return new TransposedView(this);
    }

    @Override
    public BlockSparseMatrix copy() {
        return copyOf(this, "copy", () -> layout);
    }

    /// A new matrix with these values under another distribution. Collective.
    public BlockSparseMatrix redistributed(Distribution distribution) {
        return copyOf(
                this,
                "redistribute",
                () -> distribution.layout(context, rowBlocking(), colBlocking()),
                distribution.hashCode());
    }

    /// A new matrix with these values, cut differently and balanced on the same grid. It stores the blocks that
    /// hold a nonzero. The values pass through host memory. Collective.
    public BlockSparseMatrix reblocked(Blocking rows, Blocking cols) {
        try (BlockBuilder builder = builder(context, rows, cols, Distribution.balanced(layout.grid(), rows, cols))) {
            Runnable checks = () -> {
                requireOpen();
                if (rows.length() != rowBlocking().length()
                        || cols.length() != colBlocking().length()) {
                    throw new IllegalArgumentException(
                            "the new blockings cover %d x %d elements, but the matrix is %d x %d"
                                    .formatted(
                                            rows.length(),
                                            cols.length(),
                                            rowBlocking().length(),
                                            colBlocking().length()));
                }
            };
            perform("reblock", checks, operation -> operation.attempt(() -> builder.addAll(layout, blocks())));
            return builder.build();
        }
    }

    static BlockSparseMatrix copyOf(BlockOperand source, String name, Supplier<Layout> target, Object... shared) {
        BlockSparseMatrix matrix = Operands.matrix(source);
        RankContext context = matrix.context;
        return matrix.compute(
                name,
                matrix::requireOpen,
                operation -> {
                    Layout layout = operation.obtain(target);
                    Blocks copy = Operands.operand(source).copyTo(context, operation, layout);
                    return new BlockSparseMatrix(
                            context, layout, operation.scope().release(copy));
                },
                shared);
    }

    /// `this = a * b`. See [#multiply(BlockOperand, BlockOperand, MultiplyOptions)]. Collective.
    public long multiply(BlockOperand a, BlockOperand b) {
        return multiply(a, b, MultiplyOptions.DEFAULT);
    }

    /// `this = alpha * a * b + beta * this`, by Cannon's algorithm. This matrix keeps its distribution, and may be
    /// an operand too. Collective.
    ///
    /// @return the flops of all ranks: `2 m n k` for each block product that the filter let through
    public long multiply(BlockOperand a, BlockOperand b, MultiplyOptions options) {
        Runnable checks = () -> {
            Operands.requireUsable(context, this, a, b);
            Operands.requireSame("the columns of A", a.colBlocking(), "the rows of B", b.rowBlocking());
            Operands.requireSame("the rows of A", a.rowBlocking(), "the rows of C", rowBlocking());
            Operands.requireSame("the columns of B", b.colBlocking(), "the columns of C", colBlocking());
        };
        return compute(
                "multiply",
                checks,
                operation -> {
                    Cannon cannon = new Cannon(context, operation, layout, options);
                    replace(operation
                            .scope()
                            .release(cannon.multiply(Operands.operand(a), Operands.operand(b), blocks())));
                    return cannon.flops();
                },
                Operands.signature(a),
                Operands.signature(b),
                options);
    }

    static BlockSparseMatrix product(BlockOperand a, BlockOperand b, MultiplyOptions options) {
        RankContext context = Operands.matrix(a).context;
        Runnable checks = () -> {
            Operands.requireUsable(context, a, b);
            Operands.requireSame("the columns of A", a.colBlocking(), "the rows of B", b.rowBlocking());
        };
        return Operands.matrix(a)
                .compute(
                        "multiply",
                        checks,
                        operation -> {
                            Operand left = Operands.operand(a);
                            Operand right = Operands.operand(b);
                            Layout layout = left.layoutOfProduct(right);
                            Blocks product =
                                    new Cannon(context, operation, layout, options).multiply(left, right, null);
                            return new BlockSparseMatrix(
                                    context, layout, operation.scope().release(product));
                        },
                        Operands.signature(a),
                        Operands.signature(b),
                        options);
    }

    /// `this += factor * other`, on the union of the patterns. Collective.
    public void add(double factor, BlockOperand other) {
        scaleAndAdd(1, factor, other);
    }

    /// `this = ownFactor * this + factor * other`, on the union of the patterns. A matrix whose factor is 0 is not
    /// read. Collective.
    public void scaleAndAdd(double ownFactor, double factor, BlockOperand other) {
        perform(
                "add",
                () -> requireLike(other),
                operation -> {
                    Blocks addend = Operands.operand(other).viewIn(context, operation, layout);
                    addLocal(operation, ownFactor, factor, addend);
                },
                ownFactor,
                factor,
                Operands.signature(other));
    }

    /// `this += value * I`, making the diagonal blocks that are absent. Collective.
    public void addToDiagonal(double value) {
        perform(
                "addToDiagonal",
                this::requireDiagonal,
                operation -> {
                    Blocks identity = operation.obtain(
                            () -> operation.scope().own(algebra().identity(layout)));
                    addLocal(operation, 1, value, identity);
                },
                value);
    }

    private void addLocal(Operation operation, double ownFactor, double factor, Blocks addend) {
        Blocks sum = operation.obtain(() -> algebra().roomForSum(operation.scope(), blocks(), addend));
        algebra().kernels().combine(sum, ownFactor, blocks(), factor, addend);
        replace(operation.scope().release(sum));
    }

    /// `this *= factor`. At 0 the blocks stay, and hold zeros. Collective.
    public void scale(double factor) {
        perform(
                "scale",
                this::requireOpen,
                _ -> {
                    algebra().kernels().combine(blocks(), factor, blocks(), 0, blocks());
                    replace(blocks());
                },
                factor);
    }

    /// Removes each block whose Frobenius norm is under `eps`. Collective.
    public void filter(double eps) {
        Runnable checks = () -> {
            requireOpen();
            MultiplyOptions.checkFilter(eps);
        };
        perform(
                "filter",
                checks,
                operation -> {
                    Blocks kept = operation.obtain(() -> algebra().filtered(operation.scope(), blocks(), eps));
                    replace(operation.scope().release(kept));
                },
                eps);
    }

    /// The sum of the diagonal. Rows and columns must be cut alike. Collective.
    public double trace() {
        return compute(
                "trace", this::requireDiagonal, operation -> measures(operation).trace());
    }

    /// The diagonal, whole on every rank. Rows and columns must be cut alike. Collective.
    public double[] diagonal() {
        return compute(
                "diagonal",
                this::requireDiagonal,
                operation -> measures(operation).diagonal());
    }

    /// The sum over all elements of `this(i,j) * other(i,j)`. Collective.
    public double dot(BlockOperand other) {
        return compute(
                "dot",
                () -> requireLike(other),
                operation -> measures(operation).dot(Operands.operand(other).viewIn(context, operation, layout)),
                Operands.signature(other));
    }

    /// The square root of the sum of all squared elements. Collective.
    public double frobeniusNorm() {
        return Math.sqrt(compute(
                "norm", this::requireOpen, operation -> measures(operation).dot(blocks()), "Frobenius"));
    }

    /// The largest absolute element. Collective.
    public double maxNorm() {
        return compute(
                "norm", this::requireOpen, operation -> measures(operation).largest(), "max");
    }

    /// The largest absolute row sum, which is Gershgorin's bound on the eigenvalues. Collective.
    public double infinityNorm() {
        return DoubleStream.of(absoluteRowSums()).reduce(0, Math::max);
    }

    /// The sum of the absolute elements of each row, whole on every rank. Collective.
    public double[] absoluteRowSums() {
        return compute(
                "norm", this::requireOpen, operation -> measures(operation).absoluteRowSums(), "rows");
    }

    /// Frees the matrix. Not collective. Closing twice is harmless.
    @Override
    public void close() {
        context.cleanUp(() -> {
            if (blocks != null) {
                blocks.close();
                blocks = null;
                context.forget(this);
            }
        });
    }

    @Override
    public String toString() {
        return rowBlocking().length() + " x " + colBlocking().length() + " block-sparse matrix";
    }

    private <T> T compute(String name, Runnable checks, Function<Operation, T> body, Object... shared) {
        return context.collective(name, operation -> {
            operation.check(checks, signature(), shared);
            return body.apply(operation);
        });
    }

    private void perform(String name, Runnable checks, Consumer<Operation> body, Object... shared) {
        context.perform(name, operation -> {
            operation.check(checks, signature(), shared);
            body.accept(operation);
        });
    }

    private LocalAlgebra algebra() {
        return LocalAlgebra.on(context.hardware());
    }

    private Measures measures(Operation operation) {
        return new Measures(operation, algebra().kernels(), layout, blocks());
    }

    private void requireLike(BlockOperand other) {
        Operands.requireUsable(context, this, other);
        Operands.requireSameShape(this, other);
    }

    private void requireDiagonal() {
        requireOpen();
        Operands.requireSquare(this);
    }

    /// Makes `changed` the contents. It may be the present ones, changed in place.
    void replace(Blocks changed) {
        if (!changed.equals(blocks)) {
            blocks().close();
            blocks = changed;
        }
        changed.forgetNorms();
        version++;
    }

    void requireOpen() {
        if (blocks == null) {
            throw new IllegalStateException("the " + this + " is closed");
        }
    }

    Blocks blocks() {
        requireOpen();
        return Objects.requireNonNull(blocks);
    }

    Layout layout() {
        return layout;
    }

    /// Counts the changes, so that an edit can tell that it is out of date.
    long version() {
        return version;
    }

    String signature() {
        return "matrix " + serial;
    }
}
