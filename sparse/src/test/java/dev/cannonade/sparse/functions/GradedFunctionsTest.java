package dev.cannonade.sparse.functions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.cannonade.comm.Context;
import dev.cannonade.comm.ProcessGrid;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.Symmetry;
import dev.cannonade.core.testing.Environment;
import dev.cannonade.sparse.block.BlockBuilder;
import dev.cannonade.sparse.block.BlockOperand;
import dev.cannonade.sparse.block.BlockSparseMatrix;
import dev.cannonade.sparse.block.Blocking;
import dev.cannonade.sparse.block.Distribution;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/// The functions on a ring of molecules that is large and sparse enough for every saving, judged by unfiltered
/// products.
class GradedFunctionsTest {
    private static final int SITES = 64;
    private static final int SIZE = 12;
    private static final int OCCUPIED = SITES * SIZE / 3;
    private static final double EPS = 1e-6;

    private static void run(DeviceKind device, int ranks, Consumer<Context> body) {
        Environment.withSetting(
                "grading-flops",
                "0",
                () -> Context.builder().device(Environment.require(device)).run(ranks, body));
    }

    /** The lowest third of each site's levels is `low`, and the others `high`. Couplings fall with the distance. */
    private static BlockSparseMatrix ring(
            Context context, ElementType type, long seed, double low, double high, double coupling) {
        Blocking blocks = Blocking.of(SIZE).repeat(SITES);
        BlockBuilder builder = BlockSparseMatrix.builder(
                context,
                blocks,
                blocks,
                Distribution.balanced(ProcessGrid.squarest(context.size()), blocks, blocks),
                Symmetry.GENERAL,
                type);
        SplittableRandom random = new SplittableRandom(seed);
        for (int site = 0; site < SITES; site++) {
            for (int distance = 0; distance < 8; distance++) {
                double size = coupling * Math.pow(0.15, distance);
                double[] block = random.doubles((long) type.parts() * SIZE * SIZE, -1, 1)
                        .map(value -> size * value)
                        .toArray();
                for (int i = 0; distance == 0 && i < SIZE; i++) {
                    block[type.parts() * i * (SIZE + 1)] += 3 * i < SIZE ? low : high;
                }
                if (builder.owns(site, (site + distance) % SITES)) {
                    builder.put(site, (site + distance) % SITES, block);
                }
            }
        }
        return builder.build().withSymmetry(Symmetry.HERMITIAN);
    }

    private static double distance(BlockSparseMatrix x, BlockOperand y) {
        BlockSparseMatrix difference = x.withSymmetry(Symmetry.GENERAL);
        difference.add(-1, y);
        return difference.maxNorm();
    }

    private static double fromIdentity(BlockSparseMatrix product) {
        product.addToDiagonal(-1);
        return product.maxNorm();
    }

    @ParameterizedTest
    @CsvSource({
        "CPU, 1, DOUBLE, DOUBLE, TRS4, 1",
        "CPU, 2, DOUBLE, COMPLEX_DOUBLE, SP2, 1e-12",
        "CPU, 3, DOUBLE, DOUBLE, SP2, 1e15",
        "CPU, 4, COMPLEX_DOUBLE, COMPLEX_DOUBLE, TRS4, 1",
        "CPU, 6, DOUBLE, DOUBLE, TRS4, 1",
        "GPU, 1, DOUBLE, COMPLEX_DOUBLE, TRS4, 1e-12",
        "GPU, 4, DOUBLE, DOUBLE, SP2, 1"
    })
    void aDensityMatrixKeepsThePromise(
            DeviceKind device, int ranks, ElementType ofS, ElementType ofH, Purification method, double unit) {
        run(device, ranks, context -> {
            BlockSparseMatrix s = ring(context, ofS, 1, 1, 1, 0.1);
            BlockSparseMatrix h = ring(context, ofH, 2, -unit, unit, 0.1 * unit);
            DensitySolver solver = DensitySolver.of(s, DensityOptions.DEFAULT.withPurification(method));
            DensityResult result = solver.solve(h, OCCUPIED);
            BlockSparseMatrix p = result.density();
            BlockSparseMatrix ps = p.times(s.converted(ofH));
            BlockSparseMatrix hps = h.times(ps);

            assertThat(result.filterUsed()).isEqualTo(EPS);
            assertThat(ps.trace()).isCloseTo(OCCUPIED, withinPercentage(100 * EPS));
            assertThat(distance(ps.times(p), p)).isLessThan(result.errorEstimate());
            assertThat(distance(hps, hps.adjoint()) / unit).isLessThan(result.errorEstimate());
            // McWeeny's step takes the errors of the occupations out of the energy.
            BlockSparseMatrix purer = ps.times(p);
            purer.scaleAndAdd(3, -2, ps.times(purer));
            assertThat(result.bandEnergy())
                    .isNegative()
                    .isCloseTo(purer.innerProduct(h).real(), withinPercentage(100 * EPS));
            if (ranks % 3 == 1) {
                assertEdges(solver.bandEdges(h, result), s, h);
            }
        });
    }

    private static void assertEdges(BandEdges found, BlockSparseMatrix s, BlockSparseMatrix h) {
        DensitySolver exact = DensitySolver.of(s, DensityOptions.DEFAULT.withMethod(DensityMethod.DIAGONALISE));
        BandEdges edges = exact.bandEdges(h, exact.solve(h, OCCUPIED));
        double allowed = 100 * EPS * (edges.lumo() - edges.homo());
        assertThat(found.homo()).isCloseTo(edges.homo(), within(allowed));
        assertThat(found.lumo()).isCloseTo(edges.lumo(), within(allowed));
    }

    @ParameterizedTest
    @EnumSource(names = {"CPU", "GPU"})
    void theOtherFunctionsKeepTheirs(DeviceKind device) {
        run(device, 2, context -> {
            BlockSparseMatrix s = ring(context, ElementType.DOUBLE, 1, 1e8, 1e8, 1e7);
            BlockSparseMatrix h = ring(context, ElementType.DOUBLE, 2, -1, 1, 0.1);
            BlockSparseMatrix root = MatrixFunctions.inverseSquareRoot(s, IterationOptions.DEFAULT);
            BlockSparseMatrix sign = MatrixFunctions.sign(h, IterationOptions.DEFAULT);
            assertThat(fromIdentity(root.times(s).times(root))).isLessThan(20 * EPS);
            assertThat(fromIdentity(sign.times(sign))).isLessThan(20 * EPS);
            assertThat(fromIdentity(h.times(MatrixFunctions.inverse(h, IterationOptions.DEFAULT))))
                    .isLessThan(20 * EPS);
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"CPU", "GPU"})
    void aSmallMoveShowsInTheEnergyAndAWarmStartCostsNoMore(DeviceKind device) {
        run(device, 1, context -> {
            BlockSparseMatrix s = ring(context, ElementType.DOUBLE, 1, 1, 1, 0.1);
            BlockSparseMatrix h = ring(context, ElementType.DOUBLE, 2, -1, 1, 0.1);
            BlockSparseMatrix move = ring(context, ElementType.DOUBLE, 1, 0, 0, 1e-5);
            DensitySolver solver = DensitySolver.of(s, Routes.PURIFY.withWarmStart(true));
            double[] energies = new double[4];
            for (int side = 0; side < 2; side++) {
                BlockSparseMatrix moved = s.copy();
                moved.add(side == 0 ? -1 : 1, move);
                energies[side] = solver.forOverlap(moved).solve(h, OCCUPIED).bandEnergy();
                energies[2 + side] = DensitySolver.of(moved, Routes.PURIFY.withFilter(1e-11))
                        .solve(h, OCCUPIED)
                        .bandEnergy();
            }
            assertThat(energies[1] - energies[0]).isCloseTo(energies[3] - energies[2], withinPercentage(1));

            long[] flops = new long[3];
            for (int solve = 0; solve < flops.length; solve++) {
                flops[solve] = solver.flops();
                solver.solve(h, OCCUPIED).close();
            }
            assertThat(flops[2] - flops[1]).isLessThanOrEqualTo(flops[1] - flops[0]);
        });
    }
}
