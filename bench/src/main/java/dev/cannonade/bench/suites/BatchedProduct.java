package dev.cannonade.bench.suites;

import static java.util.stream.Collectors.groupingBy;

import dev.cannonade.bench.suites.BatchedBlas.Batch;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.memory.Buffer;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.LocalBlocks;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/// C = A B on one rank, laid out for a batched BLAS. A batch is the products of one inner block index and one shape.
///
/// C has room for every block. All blocks start at a multiple of 16 bytes, as cuBLAS prefers.
final class BatchedProduct {
    private record Block(int row, int col, int rows, int cols, long address) {}

    private final Device device;
    private final Scope scope;
    private final Blocking rows;
    private final Blocking cols;

    /// Where each block column starts in a row of C, and where the last ends, with every width made even.
    private final int[] colStart;

    private final Buffer c;
    private final List<Batch> batches = new ArrayList<>();

    /// Copies the operands. `scope` gets the memory.
    BatchedProduct(Device device, Scope scope, BlockSparseMatrix a, BlockSparseMatrix b) {
        this.device = device;
        this.scope = scope;
        rows = a.rowBlocking();
        cols = b.colBlocking();
        colStart = new int[cols.count() + 1];
        for (int col = 0; col < cols.count(); col++) {
            colStart[col + 1] = colStart[col] + even(cols.size(col));
        }
        c = scope.own(device.memory().allocate((long) Double.BYTES * rows.length() * colStart[cols.count()]));

        Map<Integer, Map<Integer, List<Block>>> left =
                copyBlocks(a).stream().collect(groupingBy(Block::col, TreeMap::new, groupingBy(Block::rows)));
        Map<Integer, Map<Integer, List<Block>>> right =
                copyBlocks(b).stream().collect(groupingBy(Block::row, groupingBy(Block::cols)));
        left.forEach((inner, byHeight) -> {
            for (List<Block> ofA : byHeight.values()) {
                right.getOrDefault(inner, Map.of()).values().forEach(ofB -> batches.add(allPairs(ofA, ofB)));
            }
        });
    }

    private static int even(int count) {
        return count + count % 2;
    }

    private List<Block> copyBlocks(BlockSparseMatrix matrix) {
        try (LocalBlocks local = matrix.localBlocks()) {
            long elements = 0;
            for (int index = 0; index < local.count(); index++) {
                elements += even(local.get(index).length);
            }
            double[] values = new double[Math.toIntExact(elements)];
            long base =
                    scope.own(device.memory().allocate(Double.BYTES * elements)).address();
            List<Block> blocks = new ArrayList<>();
            int at = 0;
            for (int index = 0; index < local.count(); index++) {
                int row = local.blockRow(index);
                int col = local.blockCol(index);
                double[] block = local.get(index);
                System.arraycopy(block, 0, values, at, block.length);
                blocks.add(new Block(
                        row,
                        col,
                        matrix.rowBlocking().size(row),
                        matrix.colBlocking().size(col),
                        base + (long) Double.BYTES * at));
                at += even(block.length);
            }
            device.compute().upload(MemorySegment.ofArray(values), base);
            return blocks;
        }
    }

    private Batch allPairs(List<Block> ofA, List<Block> ofB) {
        int count = Math.multiplyExact(ofA.size(), ofB.size());
        long[] addresses = new long[Math.multiplyExact(3, count)];
        int product = 0;
        for (Block left : ofA) {
            for (Block right : ofB) {
                addresses[product] = left.address();
                addresses[count + product] = right.address();
                addresses[2 * count + product] = addressInC(left.row(), right.col());
                product++;
            }
        }
        long first = scope.own(device.upload(MemorySegment.ofArray(addresses))).address();
        long step = (long) Long.BYTES * count;
        return new Batch(
                ofA.getFirst().rows(),
                ofB.getFirst().cols(),
                ofA.getFirst().cols(),
                count,
                first,
                first + step,
                first + 2 * step);
    }

    private long addressInC(int row, int col) {
        long above = (long) rows.offset(row) * colStart[cols.count()];
        return c.address() + Double.BYTES * (above + (long) rows.size(row) * colStart[col]);
    }

    List<Batch> batches() {
        return batches;
    }

    double flops() {
        return batches.stream()
                .mapToDouble(batch -> 2.0 * batch.m() * batch.n() * batch.k() * batch.count())
                .sum();
    }

    /// Sets C to zero.
    void clear() {
        device.compute().zero(c.address(), c.bytes());
    }

    /// C x, on the host.
    double[] times(double[] x) {
        double[] y = new double[rows.length()];
        for (int row = 0; row < rows.count(); row++) {
            int height = rows.size(row);
            double[] strip = device.downloadDoubles(addressInC(row, 0), height * colStart[cols.count()]);
            for (int col = 0; col < cols.count(); col++) {
                for (int element = 0; element < height * cols.size(col); element++) {
                    y[rows.offset(row) + element % height] +=
                            strip[height * colStart[col] + element] * x[cols.offset(col) + element / height];
                }
            }
        }
        return y;
    }
}
