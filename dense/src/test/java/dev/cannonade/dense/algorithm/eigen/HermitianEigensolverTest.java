package dev.cannonade.dense.algorithm.eigen;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cannonade.comm.Context;
import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.comm.context.RankContext;
import dev.cannonade.core.ConvergenceException;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.index.Span;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.dense.layout.Layout;
import dev.cannonade.dense.layout.LocalMatrix;
import dev.cannonade.dense.transfer.Workspace;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// No finite matrix is known to defeat the iterations, so a tridiagonal form with a NaN stands in for one.
@Timeout(60)
class HermitianEigensolverTest {
    private static final int ORDER = 150;

    private record Chain(double defect) implements TridiagonalForm {
        @Override
        public double[] diagonal() {
            return IntStream.range(0, ORDER)
                    .mapToDouble(i -> i == 100 ? defect : 0)
                    .toArray();
        }

        @Override
        public double[] offDiagonal() {
            return IntStream.range(0, ORDER)
                    .mapToDouble(i -> i + 1 < ORDER ? 1 : 0)
                    .toArray();
        }

        @Override
        public void transform(LocalMatrix z, Scope zMemory, LocalMatrix result) {}
    }

    private static double[] solve(Context context, TridiagonalForm form) {
        RankContext rank = RankContext.of(context);
        return rank.collective("eigen", operation -> {
            operation.check(() -> {});
            Layout layout = Layout.cyclic(ORDER, ORDER, 16, ProcessGrid.squarest(context.size()), false);
            LocalMatrix a =
                    Workspace.open(rank, operation, 0, 0).scratch(operation.scope(), layout, false, ElementType.DOUBLE);
            return new HermitianEigensolver(rank, operation, a, new Span(0, ORDER), a).solve(form);
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 6})
    void aFailureToConvergeThrowsOnEveryRankAndLeavesTheContextUsable(int ranks) {
        Context.builder().device(DeviceKind.CPU).run(ranks, context -> {
            assertThatThrownBy(() -> solve(context, new Chain(Double.NaN)))
                    .isInstanceOf(ConvergenceException.class)
                    .hasMessageContaining("did not converge");
            assertThat(RankContext.of(context).hardware().memory().usedBytes()).isZero();
            assertThat(solve(context, new Chain(0))[0]).isCloseTo(-2 * Math.cos(Math.PI / (ORDER + 1)), within(1e-13));
        });
    }
}
