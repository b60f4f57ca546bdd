package dev.cannonade.examples.nd4j;

import dev.cannonade.comm.Context;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.dense.DenseMatrix;
import dev.cannonade.dense.MultiVector;
import dev.cannonade.dense.factor.Cholesky;
import dev.cannonade.dense.nd4j.Nd4jMatrices;
import java.util.Locale;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/// Least squares on data that each rank holds in an ND4J array, solved by the normal equations.
public final class Regression {
    private Regression() {}

    /// Runs on any number of ranks.
    public static void main(String[] args) {
        try (Context ctx = Context.builder().device(DeviceKind.CPU).open()) {
            Nd4jMatrices.start(ctx);
            Nd4j.getRandom().setSeed(1 + ctx.rank());
            INDArray features = Nd4j.rand(DataType.DOUBLE, 1000, 3);
            INDArray targets = features.mmul(Nd4j.createFromArray(new double[][] {{2}, {-1}, {0.5}}));

            MultiVector x = Nd4jMatrices.shareAsVectors(ctx, features);
            MultiVector y = Nd4jMatrices.shareAsVectors(ctx, targets);
            DenseMatrix solution =
                    Cholesky.factor(DenseMatrix.of(ctx, x.gram(x))).solve(DenseMatrix.of(ctx, x.gram(y)));

            INDArray weights = Nd4jMatrices.copyToArray(solution);
            if (ctx.rank() == 0) {
                System.out.printf(
                        Locale.ROOT,
                        "samples=%d weights=%.6f %.6f %.6f%n",
                        x.rows(),
                        weights.getDouble(0, 0),
                        weights.getDouble(1, 0),
                        weights.getDouble(2, 0));
            }
        }
    }
}
