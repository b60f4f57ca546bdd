package dev.cannonade.bench.suites;

import dev.cannonade.comm.Context;
import dev.cannonade.core.Symmetry;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import java.util.List;
import org.openjdk.jmh.annotations.Param;

/// The whole block-sparse product into an empty C, symbolic step included.
public class BlockMultiply extends Suite {
    /// See [BlockShape].
    @Param({"23:0.1:9200", "23:0.5:4600", "13:0.1:6500", "13+5+5:0.1:6900", "5:0.1:4000"})
    public String shape = "";

    @Override
    Workload prepare(Context context) {
        List<BlockSparseMatrix> operands = BlockShape.parse(shape).operands(context);
        BlockSparseMatrix a = operands.getFirst();
        BlockSparseMatrix b = operands.getLast();
        BlockSparseMatrix c = a.builderLike(Symmetry.GENERAL).build();
        return new Workload() {
            private long flops;

            @Override
            public void reset() {
                c.clear();
            }

            @Override
            public void run() {
                flops = c.multiply(a, b);
            }

            @Override
            public Work check() {
                double[] x = Workload.probe(c.cols());
                Workload.requireClose("C x", c.times(x), a.times(b.times(x)));
                return Work.flops((double) flops);
            }
        };
    }
}
