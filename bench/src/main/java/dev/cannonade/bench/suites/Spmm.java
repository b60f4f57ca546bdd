package dev.cannonade.bench.suites;

import dev.cannonade.comm.Context;
import dev.cannonade.core.settings.Spelling;
import dev.cannonade.dense.MultiVector;
import dev.cannonade.sparse.csr.CsrMatrix;
import dev.cannonade.sparse.csr.SpmmPlan;
import org.openjdk.jmh.annotations.Param;

/// Y = A X with a plan that is made beforehand.
public class Spmm extends Suite {
    /// A kind of [Graph].
    @Param({"rmat", "uniform", "stencil27"})
    public String graph = "";

    /// The binary logarithm of the rows.
    @Param("18")
    public int scale;

    @Param({"32", "128"})
    public int columns;

    @Override
    Workload prepare(Context context) {
        CsrMatrix a = Spelling.parseChoice(Graph.class, graph).make(context, scale);
        SpmmPlan plan = a.plan(columns);
        MultiVector x = plan.newInput();
        MultiVector y = plan.newOutput();
        x.fillRandom(1);
        return new Workload() {
            @Override
            public void run() {
                plan.multiply(x, y);
            }

            @Override
            public Work check() {
                double[] probe = Workload.probe(columns);
                Workload.requireClose("Y v", y.times(probe), a.times(x.times(probe)));
                return Work.flops(2.0 * a.entryCount() * columns);
            }
        };
    }
}
