package dev.cannonade.sparse.block.kernel;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import dev.cannonade.core.device.Device;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.Layout;
import dev.cannonade.sparse.block.storage.Pages;
import dev.cannonade.sparse.block.storage.Places;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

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
        int[] rowStart = new int[end - first + 1];
        long[] rowBytes = new long[end - first];
        for (int row = first; row < end; row++) {
            rowStart[row - first + 1] = Blocks.checkCount(rowStart[row - first] + counts.blocks(row));
            rowBytes[row - first] = Double.BYTES * counts.elements(row);
        }
        long elements = LongStream.of(rowBytes).sum() / Double.BYTES;
        Blocks blocks = scope.own(new Blocks(device, pattern.shape(), first, rowStart, elements));
        kernels.place(pattern, blocks, Pages.allocate(device.memory(), rowBytes, blocks.pages()));
        return blocks;
    }

    private Blocks allocate(Scope scope, BlockPattern pattern, RowCounts counts) {
        return allocate(scope, pattern, counts, pattern.firstRow(), pattern.endRow());
    }

    /// New blocks with the values of `x`.
    public Blocks copy(Scope scope, Blocks x) {
        BlockPattern pattern = BlockPattern.union(0, x);
        Blocks copy = allocate(scope, pattern, kernels.count(pattern));
        kernels.combine(copy, 1, x, 0, x);
        return copy;
    }

    /// Blocks that can hold `x + y`: `x` itself if it has all blocks of `y`.
    public Blocks roomForSum(Scope scope, Blocks x, Blocks y) {
        BlockPattern pattern = BlockPattern.union(0, x, y);
        RowCounts counts = kernels.count(pattern);
        return counts.totalBlocks() == x.count() ? x : allocate(scope, pattern, counts);
    }

    /// The blocks of `x` whose norm is not under `eps`: `x` itself if that is all of them.
    public Blocks filtered(Scope scope, Blocks x, double eps) {
        if (eps == 0) {
            return x;
        }
        BlockPattern pattern = BlockPattern.union(eps, withNorms(x));
        RowCounts counts = kernels.count(pattern);
        if (counts.totalBlocks() == x.count()) {
            return x;
        }
        Blocks kept = allocate(scope, pattern, counts);
        kernels.combine(kept, 1, x, 0, x);
        return kept;
    }

    /// Returns `x`, with its norms known.
    public Blocks withNorms(Blocks x) {
        x.ensureNorms(norms -> kernels.norms(x, norms));
        return x;
    }

    /// This rank's part of the identity.
    public Blocks identity(Layout layout) {
        int[] columns = layout.diagonalColumns();
        int[] rows = IntStream.range(0, columns.length)
                .filter(row -> columns[row] >= 0)
                .toArray();
        Places places =
                new Places(rows, IntStream.of(rows).map(row -> columns[row]).toArray());
        return new HostTransfer(device, layout.shape(), places).create((place, values) -> {
            int size = layout.shape().rowSizes()[rows[place]];
            values.fill((byte) 0);
            for (long i = 0; i < size; i++) {
                values.setAtIndex(JAVA_DOUBLE, i * size + i, 1);
            }
        });
    }
}
