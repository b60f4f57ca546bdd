package dev.cannonade.bench.suites;

import dev.cannonade.comm.Context;
import dev.cannonade.comm.diagnostics.Jacobi;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Warmup;

/// The halo-exchange solver, with its set-up. The rate counts one read and one write of the grid for each sweep.
@Warmup(iterations = 2)
public class JacobiSweeps extends Suite {
    /// The rows and the columns.
    @Param("4096")
    public int n;

    @Param("200")
    public int sweeps;

    @Override
    Workload prepare(Context context) {
        double expected = plainNorm();
        return new Workload() {
            private double norm;

            @Override
            public void run() {
                norm = Jacobi.run(context, n, n, sweeps, sweeps).norm();
            }

            @Override
            public Work check() {
                Workload.require("the relative error of the norm", norm / expected - 1, 1e-10);
                return Work.bytes(2.0 * Double.BYTES * (n - 2) * (n - 2) * sweeps);
            }
        };
    }

    /// A border reaches one column further with each sweep, so a narrower grid has the same norm.
    private double plainNorm() {
        int cols = Math.min(n, 2 * sweeps + 4);
        int rows = n - 2;
        double[][][] grids = new double[2][rows][cols];
        for (int row = 0; row < rows; row++) {
            for (double[][] grid : grids) {
                grid[row][0] = Math.sin(2 * Math.PI * (row + 1) / (n - 1));
                grid[row][cols - 1] = grid[row][0];
            }
        }
        double squares = 0;
        for (int sweep = 0; sweep < sweeps; sweep++) {
            double[][] old = grids[sweep % 2];
            squares = 0;
            for (int row = 0; row < rows; row++) {
                double[] above = old[(row + rows - 1) % rows];
                double[] below = old[(row + 1) % rows];
                for (int col = 1; col < cols - 1; col++) {
                    double next = 0.25 * (old[row][col + 1] + old[row][col - 1] + below[col] + above[col]);
                    grids[1 - sweep % 2][row][col] = next;
                    squares += (next - old[row][col]) * (next - old[row][col]);
                }
            }
        }
        return Math.sqrt(squares);
    }
}
