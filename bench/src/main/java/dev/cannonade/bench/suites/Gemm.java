package dev.cannonade.bench.suites;

import dev.cannonade.comm.Context;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Warmup;

/// The distributed dense product.
@Warmup(iterations = 2)
public class Gemm extends Suite {
    @Param("4000")
    public int n;

    @Override
    Workload prepare(Context context) {
        return new DenseProduct(context, n);
    }
}
