package dev.cannonade.sparse.block.placement;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cannonade.comm.Context;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.Distribution;
import dev.cannonade.sparse.block.transfer.BlockAccess;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IterationPlacementTest {
    private static final Blocking ROWS = Blocking.of(1).repeat(240);

    @ParameterizedTest
    @ValueSource(ints = {4, 6})
    void skippingThePartitionerForLongRowsNeverCostsAChainItsCompactRows(int ranks) {
        Context.builder().device(DeviceKind.CPU).run(ranks, context -> {
            List<Integer> gridRows = IntStream.of(1, 2, 4, 6, 8, 12, 16, 24, 48, 240)
                    .mapToObj(reach -> {
                        BlockSparseMatrix chain = chain(context, reach);
                        Distribution chosen = new IterationPlacement(List.of(chain), ROWS, row -> row)
                                .choose(Optional.empty(), chain.distribution());
                        assertThat(chosen).as("reach %s", reach).isEqualTo(partitioned(chain));
                        return chosen.grid().rows();
                    })
                    .toList();
            assertThat(gridRows.getFirst()).isEqualTo(ranks);
            assertThat(gridRows.getLast()).isLessThan(ranks);
            assertThat(RowPlacement.ITERATION.mayPay(chain(context, 48).occupancy(), ranks))
                    .isFalse();
        });
    }

    private static Distribution partitioned(BlockSparseMatrix matrix) {
        BlockAccess access = BlockAccess.get();
        return access.frame(matrix)
                .compute(
                        "partition",
                        () -> {},
                        operation -> RowPlacement.ITERATION.choose(
                                RowGraph.of(operation, List.of(access.blocks(matrix)), ROWS, row -> row), ROWS));
    }

    private static BlockSparseMatrix chain(Context context, int reach) {
        var builder = BlockSparseMatrix.builder(context, ROWS, ROWS);
        for (int row = 0; row < ROWS.count(); row++) {
            for (int col = Math.max(0, row - reach); col < Math.min(ROWS.count(), row + reach + 1); col++) {
                builder.put(row, col, new double[] {1});
            }
        }
        return builder.build();
    }
}
