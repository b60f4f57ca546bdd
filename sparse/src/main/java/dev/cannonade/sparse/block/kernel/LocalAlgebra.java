package dev.cannonade.sparse.block.kernel;

import dev.cannonade.core.Complex;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.sparse.block.storage.BlockCoordinates;
import dev.cannonade.sparse.block.storage.BlockLayout;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.IndexGather;
import dev.cannonade.sparse.block.storage.LocalShape;
import dev.cannonade.sparse.block.storage.PageAllocator;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Operations on one rank's blocks that are the same on every device.
///
/// A method that takes a scope puts new blocks into it, and may instead return blocks that it was given.
public record LocalAlgebra(Device device, BlockKernels kernels) {
    /// The algebra of `device`.
    public static LocalAlgebra on(Device device) {
        return new LocalAlgebra(device, BlockKernels.of(device));
    }

    /// Reserves and indexes the rows `first` to `end - 1` of a pattern. Their values are undefined.
    public Blocks allocate(Scope scope, BlockPattern pattern, RowCounts counts, int first, int end) {
        Blocks blocks = scope.own(unplaced(pattern, counts, first, end));
        long[] rowBytes = new long[end - first];
        Arrays.setAll(rowBytes, row -> counts.bytes(first + row));
        kernels.place(pattern, blocks, PageAllocator.allocate(device.memory(), rowBytes, blocks.pages()));
        return blocks;
    }

    private Blocks unplaced(BlockPattern pattern, RowCounts counts, int first, int end) {
        int[] rowStart = new int[end - first + 1];
        long elements = 0;
        long bytes = 0;
        for (int row = first; row < end; row++) {
            rowStart[row - first + 1] = Blocks.checkCount(rowStart[row - first] + counts.blocks(row));
            elements += counts.elements(row);
            bytes += counts.bytes(row);
        }
        return new Blocks(device, pattern.shape(), first, rowStart, elements, bytes);
    }

    /// An index of a pattern of all rows, with no values behind it.
    public Blocks index(Scope scope, BlockPattern pattern) {
        Blocks index = scope.own(unplaced(pattern, kernels.count(pattern), 0, pattern.endRow()));
        kernels.place(pattern, index, new long[pattern.endRow()]);
        return index;
    }

    /// An index with no values behind it, of these places.
    public Blocks index(Scope scope, LocalShape shape, BlockCoordinates places) {
        return scope.own(Blocks.indexing(device, shape, places, places.order(shape), new long[places.count()]));
    }

    private Blocks allocate(Scope scope, BlockPattern pattern, RowCounts counts) {
        return allocate(scope, pattern, counts, pattern.firstRow(), pattern.endRow());
    }

    /// Reserves and indexes all of a pattern. Its values are undefined.
    public Blocks allocate(Scope scope, BlockPattern pattern) {
        return allocate(scope, pattern, kernels.count(pattern));
    }

    /// A matrix with no blocks.
    public Blocks none(Scope scope, LocalShape shape) {
        return scope.own(new Blocks(device, shape, 0, new int[shape.rows() + 1], 0, 0));
    }

    /// Like [BlockKernels#combine], for factors that may be complex.
    public void combine(BlockLayout layout, Blocks c, Complex alpha, Blocks x, Complex beta, Blocks y) {
        if (alpha.isReal() && beta.isReal()) {
            kernels.combine(c, alpha.real(), x, beta.real(), y);
        } else {
            map(layout, c, Elementwise.of(Elementwise.Kind.SUM, alpha, beta), x, y);
        }
    }

    /// See [BlockKernels#map].
    public void map(BlockLayout layout, Blocks c, Elementwise formula, Blocks x, Blocks y) {
        kernels.map(c, formula, x, y, layout.rows().offsets(), layout.cols().offsets());
    }

    /// New blocks where `x` has some behind the mask, with the values of a formula.
    public Blocks mapped(Scope scope, BlockLayout layout, Mask mask, Elementwise formula, Blocks x, Blocks y) {
        Blocks c = allocate(scope, BlockPattern.union(0, x).under(mask));
        map(layout, c, formula, x, y);
        return c;
    }

    /// The transpose of a matrix that one rank holds whole, as far as the mask lets it through. Neither values nor
    /// index leave the device.
    public Blocks transposed(Scope scope, Blocks x, @Nullable Mask mask) {
        try (Scope lists = new Scope()) {
            Blocks c = allocate(scope, transposedPattern(lists, x).under(mask));
            kernels.transpose(c, x);
            return c;
        }
    }

    private BlockPattern transposedPattern(Scope scope, Blocks x) {
        return BlockPattern.union(0, columnLists(scope, x));
    }

    /// An index whose rows list the columns of `x`, each in any order. The blocks stay as and where they are.
    public Blocks columnLists(Scope scope, Blocks x) {
        int[] counts = kernels.countColumns(x);
        int[] starts = new int[counts.length + 1];
        Arrays.setAll(starts, row -> row == 0 ? 0 : starts[row - 1] + counts[row - 1]);
        Blocks turned = scope.own(new Blocks(device, x.shape().transposed(), 0, starts, x.elements(), x.bytes()));
        kernels.listColumns(x, turned);
        return turned;
    }

    /// The blocks of `x` where they lie, indexed by columns; with a symmetry, only those above the diagonal. The
    /// index is made once, and belongs to `x`.
    public Blocks byColumns(BlockLayout layout, Blocks x) {
        return x.byColumns(() -> {
            int[] ends = IntStream.of(layout.cols().globals())
                    .map(layout.rows()::localsBefore)
                    .toArray();
            Mask above = layout.isGeneral() ? null : new Mask(new int[ends.length], ends, null);
            try (Scope scope = new Scope()) {
                Blocks index = index(scope, transposedPattern(scope, x).under(above));
                kernels.link(index, x);
                return scope.release(index);
            }
        });
    }

    /// An index of the blocks of both, which stay where they are. In each row, those of `left` lie left of the
    /// others; their addresses get `leftTags`.
    public Blocks sideBySide(Scope scope, Blocks left, long leftTags, Blocks right) {
        int[] starts = IntStream.rangeClosed(0, left.endRow())
                .map(row -> Blocks.checkCount((long) left.start(row) + right.start(row)))
                .toArray();
        Blocks both = scope.own(new Blocks(
                device, left.shape(), 0, starts, left.elements() + right.elements(), left.bytes() + right.bytes()));
        kernels.joinRows(both, left, leftTags, right);
        return both;
    }

    /// New blocks with the values of `x`.
    public Blocks copy(Scope scope, Blocks x) {
        return copy(scope, x, Grading.INHERITED);
    }

    private Blocks copy(Scope scope, Blocks x, Grading grading) {
        Blocks copy = allocate(scope, BlockPattern.union(0, x).graded(grading));
        kernels.combine(copy, 1, x, 0, x);
        return copy;
    }

    /// Blocks that can hold `x + y`: `x` itself if it has all blocks of `y`, and none narrower.
    public Blocks roomForSum(Scope scope, Blocks x, Blocks y) {
        BlockPattern pattern = BlockPattern.union(0, x, y);
        RowCounts counts = kernels.count(pattern);
        return isLike(counts, x) ? x : allocate(scope, pattern, counts);
    }

    /// For a pattern whose blocks can only be more and wider than those of `x`, or only fewer and narrower.
    private static boolean isLike(RowCounts counts, Blocks x) {
        return counts.totalBlocks() == x.count() && counts.totalBytes() == x.bytes();
    }

    /// The blocks of `x` whose norm is not under `eps`: `x` itself if that is all of them.
    public Blocks filtered(Scope scope, Blocks x, double eps) {
        return filtered(scope, x, eps, Grading.INHERITED);
    }

    /// The same, with those made narrow that `grading` allows. Floats stay as they are.
    public Blocks filtered(Scope scope, Blocks x, double eps, Grading grading) {
        if (eps == 0) {
            return x;
        }
        BlockPattern pattern =
                BlockPattern.union(eps, withNorms(x)).graded(x.shape().type().isSingle() ? Grading.NONE : grading);
        RowCounts counts = kernels.count(pattern);
        if (isLike(counts, x)) {
            return x;
        }
        Blocks kept = allocate(scope, pattern, counts);
        kernels.combine(kept, 1, x, 0, x);
        return kept;
    }

    /// New blocks with the values of `x`, narrow where that changes them by less than `eps`. Floats stay wide.
    public Blocks narrowed(Scope scope, Blocks x, double eps) {
        return copy(scope, withNorms(x), x.shape().type().isSingle() ? Grading.NONE : Grading.within(eps));
    }

    /// New wide blocks with the values of `x`.
    public Blocks widened(Scope scope, Blocks x) {
        return copy(scope, x, Grading.NONE);
    }

    /// Returns `x`, with its norms known.
    public Blocks withNorms(Blocks x) {
        x.ensureNorms(norms -> kernels.norms(x, norms));
        return x;
    }

    /// An index of this rank's blocks on the diagonal of a square matrix, with no values behind it.
    public Blocks diagonal(Scope scope, BlockLayout layout) {
        int[] columns = layout.diagonalColumns();
        int[] rows = IntStream.range(0, columns.length)
                .filter(row -> columns[row] >= 0)
                .toArray();
        return index(scope, layout.shape(), new BlockCoordinates(rows, IndexGather.of(columns, rows)));
    }
}
