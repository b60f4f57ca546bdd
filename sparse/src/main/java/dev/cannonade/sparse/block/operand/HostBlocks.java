package dev.cannonade.sparse.block.operand;

import dev.cannonade.core.device.Device;
import dev.cannonade.core.formats.Entries;
import dev.cannonade.core.memory.Buffer;
import dev.cannonade.core.memory.Host;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.kernel.HostTransfer;
import dev.cannonade.sparse.block.storage.Blocks;
import dev.cannonade.sparse.block.storage.Layout;
import dev.cannonade.sparse.block.storage.Places;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Iterator;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/// A column-major copy of one rank's blocks in host memory, in the order of their index.
public final class HostBlocks implements AutoCloseable {
    private final Layout layout;
    private final Places places;
    private final int[] rowStart;
    private final long[] offsets;
    private final HostTransfer transfer;
    private final Buffer values;

    private HostBlocks(Device device, Layout layout, Places places) {
        this.layout = layout;
        this.places = places;
        rowStart = Places.starts(places.rows(), layout.shape().rows());
        offsets = places.offsets(layout.shape());
        transfer = new HostTransfer(device, layout.shape(), places);
        values = device.hostMemory().allocate(offsets[places.count()]);
    }

    /// Copies `blocks` to the host.
    public static HostBlocks download(Device device, Layout layout, Blocks blocks) {
        try (Scope scope = new Scope()) {
            HostBlocks host = scope.own(new HostBlocks(device, layout, blocks.places()));
            host.transfer.download(
                    blocks.addresses(), (block, staged) -> host.values(block).copyFrom(staged));
            return scope.release(host);
        }
    }

    /// Copies the values back into `blocks`, whose pattern must not have changed.
    public void uploadInto(Blocks blocks) {
        transfer.upload(blocks.addresses(), (block, staged) -> staged.copyFrom(values(block)));
    }

    /// The number of blocks.
    public int count() {
        return places.count();
    }

    /// The global block row of a block.
    public int blockRow(int block) {
        return layout.rows().global(places.rows()[block]);
    }

    /// The global block column of a block.
    public int blockCol(int block) {
        return layout.cols().global(places.cols()[block]);
    }

    /// The number of a block, or -1.
    public int find(int blockRow, int blockCol) {
        int row = layout.rows().local(blockRow);
        int col = layout.cols().local(blockCol);
        return row < 0 || col < 0
                ? -1
                : Math.max(-1, Arrays.binarySearch(places.cols(), rowStart[row], rowStart[row + 1], col));
    }

    /// The values of a block.
    public MemorySegment values(int block) {
        return Host.segment(values.address() + offsets[block], offsets[block + 1] - offsets[block]);
    }

    /// Appends the elements of a block that are not zero, at their global positions.
    public void nonzeros(int block, Entries into) {
        Blocking rows = layout.rows().blocking();
        Blocking cols = layout.cols().blocking();
        int firstRow = rows.offset(blockRow(block));
        int firstCol = cols.offset(blockCol(block));
        int height = rows.size(blockRow(block));
        int width = cols.size(blockCol(block));
        long address = values.address() + offsets[block];
        for (int col = 0; col < width; col++) {
            for (int row = 0; row < height; row++) {
                double value = Host.getDouble(address, (long) col * height + row);
                if (value != 0) {
                    into.add(firstRow + row, firstCol + col, value, 0);
                }
            }
        }
    }

    /// A source of all elements that are not zero, which appends one block's at a time.
    public Predicate<Entries> nonzeros() {
        Iterator<Integer> remaining = IntStream.range(0, count()).iterator();
        return entries -> {
            if (remaining.hasNext()) {
                nonzeros(remaining.next(), entries);
            }
            return remaining.hasNext();
        };
    }

    /// The number of elements that are not zero.
    public long nonzeroCount() {
        return LongStream.range(0, values.bytes() / Double.BYTES)
                .filter(i -> Host.getDouble(values.address(), i) != 0)
                .count();
    }

    @Override
    public void close() {
        values.close();
    }
}
