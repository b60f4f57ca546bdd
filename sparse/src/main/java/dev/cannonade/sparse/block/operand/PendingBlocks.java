package dev.cannonade.sparse.block.operand;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import dev.cannonade.comm.collective.Operation;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.memory.Host;
import dev.cannonade.core.memory.MemoryPool;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.kernel.HostTransfer;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.Layout;
import dev.cannonade.sparse.block.storage.Places;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/// The blocks that a rank has been given for a new matrix, its own and others'. Not thread-safe.
///
/// Puts and adds are kept apart until the end, so that a block which every rank puts counts once, and no add is
/// lost.
public final class PendingBlocks implements AutoCloseable {
    private final Layout layout;
    private final BlockTable puts;
    private final BlockTable adds;

    /// Starts with no blocks.
    public PendingBlocks(MemoryPool hostMemory, Layout layout) {
        this.layout = layout;
        puts = new BlockTable(hostMemory, layout);
        adds = new BlockTable(hostMemory, layout);
    }

    /// Replaces all that this rank has for a block.
    public void put(int blockRow, int blockCol, double[] values) {
        store(blockRow, blockCol, values);
        int added = adds.find(blockRow, blockCol);
        if (added >= 0) {
            adds.values(added).fill((byte) 0);
        }
    }

    /// Adds to a block.
    public void add(int blockRow, int blockCol, double[] values) {
        long block = adds.open(blockRow, blockCol);
        for (int i = 0; i < values.length; i++) {
            Host.setDouble(block, i, Host.getDouble(block, i) + values[i]);
        }
    }

    /// Adds to an element.
    public void addElement(int row, int col, double real, double imaginary) {
        Blocking rows = layout.rows().blocking();
        Blocking cols = layout.cols().blocking();
        int blockRow = rows.blockOf(row);
        int blockCol = cols.blockOf(col);
        long block = adds.open(blockRow, blockCol);
        long at = (long) (col - cols.offset(blockCol)) * rows.size(blockRow) + row - rows.offset(blockRow);
        at *= layout.type().parts();
        Host.setDouble(block, at, Host.getDouble(block, at) + real);
        if (layout.type().isComplex()) {
            Host.setDouble(block, at + 1, Host.getDouble(block, at + 1) + imaginary);
        }
    }

    /// Sends the blocks to their owners, and moves this rank's to the device, into the operation's scope.
    /// Collective.
    public Blocks assemble(Operation operation, Device device) {
        route(operation, puts, (row, col, values) -> {
            if (puts.find(row, col) < 0) {
                store(row, col, values);
            }
        });
        route(operation, adds, this::add);
        return operation.obtain(() -> operation.scope().own(upload(device)));
    }

    private void store(int blockRow, int blockCol, double[] values) {
        MemorySegment.copy(values, 0, Host.ALL, JAVA_DOUBLE, puts.open(blockRow, blockCol), values.length);
    }

    private void route(Operation operation, BlockTable table, BlockRouting.Sink sink) {
        BlockRouting.route(
                operation,
                layout,
                table,
                IntStream.range(0, table.count())
                        .filter(number -> !isMine(table, number))
                        .iterator(),
                (row, col) -> IntStream.of(layout.owner(row, col)),
                sink);
    }

    private boolean isMine(BlockTable table, int number) {
        return layout.owner(table.blockRow(number), table.blockCol(number)) == layout.rank();
    }

    private Blocks upload(Device device) {
        Places put = placesOf(puts, _ -> true);
        Places onlyAdded = placesOf(adds, number -> puts.find(adds.blockRow(number), adds.blockCol(number)) < 0);
        Places places = Places.concat(List.of(put, onlyAdded));
        return new HostTransfer(device, layout.shape(), places).create((place, values) -> {
            int row = layout.rows().global(places.rows()[place]);
            int col = layout.cols().global(places.cols()[place]);
            int added = adds.find(row, col);
            boolean wasPut = place < put.count();
            values.copyFrom(wasPut ? puts.values(puts.find(row, col)) : adds.values(added));
            if (wasPut && added >= 0) {
                MemorySegment addend = adds.values(added);
                for (long i = 0; i < values.byteSize() / Double.BYTES; i++) {
                    values.setAtIndex(
                            JAVA_DOUBLE, i, values.getAtIndex(JAVA_DOUBLE, i) + addend.getAtIndex(JAVA_DOUBLE, i));
                }
            }
        });
    }

    private Places placesOf(BlockTable table, IntPredicate wanted) {
        int[] numbers = IntStream.range(0, table.count())
                .filter(number -> isMine(table, number))
                .filter(wanted)
                .toArray();
        return new Places(
                IntStream.of(numbers)
                        .map(number -> layout.rows().local(table.blockRow(number)))
                        .toArray(),
                IntStream.of(numbers)
                        .map(number -> layout.cols().local(table.blockCol(number)))
                        .toArray());
    }

    @Override
    public void close() {
        puts.close();
        adds.close();
    }
}
