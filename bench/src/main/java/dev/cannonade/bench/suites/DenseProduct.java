package dev.cannonade.bench.suites;

import dev.cannonade.comm.Context;
import dev.cannonade.dense.DenseMatrix;

/// `C = A B` on random square matrices.
class DenseProduct implements Workload {
    final DenseMatrix a;
    final DenseMatrix b;
    final DenseMatrix c;

    DenseProduct(Context context, int n) {
        a = DenseMatrix.zero(context, n, n);
        b = a.copy();
        c = a.copy();
        a.fillRandom(1);
        b.fillRandom(2);
    }

    @Override
    public void run() {
        c.multiply(a, b);
    }

    @Override
    public Work check() {
        double[] x = Workload.probe(c.cols());
        Workload.requireClose("C x", c.times(x), a.times(b.times(x)));
        return Work.flops(2 * Math.pow(c.cols(), 3));
    }
}
