package dev.cannonade.dense.kernel;

import dev.cannonade.core.Complex;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.device.cpu.CpuDevice;
import dev.cannonade.core.device.cuda.CudaDevice;
import dev.cannonade.dense.MathFunction;
import dev.cannonade.dense.Triangle;
import dev.cannonade.dense.kernel.cpu.CpuDenseKernels;
import dev.cannonade.dense.kernel.cuda.CudaDenseKernels;
import dev.cannonade.dense.kernel.cuda.LibraryPreload;

/// The local work of the dense algorithms. Calls run in the order of the compute queue, and tiles may be empty.
public interface DenseKernels {
    /// On a GPU a pivot takes several synchronisations, in which time a network moves about so many rows of a
    /// column.
    int MOST_GATHERED_ROWS = 1 << 17;

    /// The kernels of `device`. The first call loads its libraries.
    static DenseKernels of(Device device) {
        return device.attachment(DenseKernels.class, _ -> switch (device) {
            case CpuDevice cpu -> new CpuDenseKernels(cpu);
            case CudaDevice gpu -> new CudaDenseKernels(gpu);
        });
    }

    /// Gets a GPU's libraries ready beside other work. Closing the result waits until that is done.
    static AutoCloseable preload(Device device) {
        return device instanceof CudaDevice card ? LibraryPreload.start(card) : () -> {};
    }

    /// Work on a range of a tile's rows or columns that involves no other rank, and that waits for no result.
    @FunctionalInterface
    interface RangeWork {
        /// Handles the lines `from` to `to - 1`, with these kernels alone.
        void run(DenseKernels kernels, int from, int to);
    }

    /// The libraries in use, and why.
    String description();

    /// The block size at which a factorisation of this order runs fastest.
    int blockSize(int order);

    /// Whether [#multiply] is fastest with a row-major right operand.
    boolean prefersRowMajorRight();

    /// Runs `urgent` on the calling thread, and beside it `bulk` on the lines 0 to `lines - 1`, with whatever of
    /// the device `urgent` leaves idle. Later work comes after both.
    void overlap(Runnable urgent, int lines, RangeWork bulk);

    /// Runs `work` on the lines 0 to `lines - 1`, in ranges that stay in the cache from one of its calls to the
    /// next.
    default void inRanges(int lines, RangeWork work) {
        work.run(this, 0, lines);
    }

    /// `c = alpha a b + beta c`. With `beta` 0, `c` is not read.
    void multiply(Complex alpha, Tile a, Tile b, Complex beta, Tile c);

    /// The same, with real factors.
    default void multiply(double alpha, Tile a, Tile b, double beta, Tile c) {
        multiply(Complex.of(alpha), a, b, Complex.of(beta), c);
    }

    /// `c = a b`, for a `c` that may be too small to share out, and a long inner dimension. It may reserve memory.
    default void multiplyDeep(Tile a, Tile b, Tile c) {
        scale(c, 0, 0);
        multiply(1, a, b, 1, c);
    }

    /// The most memory that [#multiplyDeep] reserves for this result and inner dimension.
    static long deepScratchBytes(Tile c, int depth) {
        return c.elements() > 256 * 256
                ? 0
                : (Math.min(256, depth / 1024) + 2) * (c.span() + c.type().bytes());
    }

    /// `b = t^-1 b`.
    void solve(Tile t, Triangle triangle, Tile b);

    /// Factors a column-major panel, no wider than high, as P L U. Writes an int for each column to `pivots`: the
    /// row that it was swapped with, from 1. A zero pivot stays on the diagonal.
    void factorPanel(Tile panel, long pivots);

    /// The height up to which gathering a panel of LU on one rank costs less than agreeing on each of its pivots.
    /// It is at most [#MOST_GATHERED_ROWS].
    default int gatheredRows() {
        return MOST_GATHERED_ROWS;
    }

    /// Replaces a column-major tile by the Cholesky factor of its lower triangle, with zeros above. Returns the
    /// first pivot that is not positive, or -1.
    int cholesky(Tile a);

    /// Factors a column-major panel, no wider than high, as Q R with `Q = I - V T V^H`. R replaces the upper
    /// triangle, and V, whose diagonal is 1, the rest. `t` is column-major, and gets zeros under its diagonal.
    void factorQr(Tile panel, Tile t);

    /// Like [#factorQr], but it leaves only the diagonal of T, at `taus`. It is the library's `geqrf`.
    void makeReflectors(Tile panel, long taus);

    /// The eigenvalues of the lower triangle of a column-major tile, by LAPACK or cuSOLVER. They go to the packed,
    /// real `values`, and any `vectors` replace `a`. Returns LAPACK's `info`.
    int eigen(Tile a, Tile values, boolean vectors);

    /// The same, where only as many vectors as `vectors` has columns are wanted, from number `first` on.
    default int eigenRange(Tile a, Tile values, int first, Tile vectors) {
        int info = eigen(a, values, true);
        copy(a.colRange(first, first + vectors.cols()), vectors);
        return info;
    }

    /// Whether [#svd] takes a matrix with these sides. It is faster than other ways where it does.
    default boolean hasSvd(int rows, int cols) {
        return false;
    }

    /// The singular values of a column-major tile that is no wider than high, which is lost. They go to the packed,
    /// real `values`. U and the adjoint of V go to column-major tiles, unless those have no columns. Returns
    /// LAPACK's `info`.
    default int svd(Tile a, Tile values, Tile left, Tile rightAdjoint) {
        throw new UnsupportedOperationException("this device has no SVD of its own");
    }

    /// The rows of a tile of this width that stay in one core's cache, or all if that gains nothing.
    default int cachedRows(int cols, ElementType type) {
        return Integer.MAX_VALUE;
    }

    /// The T of `Q = I - V T V^H`, from the Gram matrix `V^H V` and a diagonal `t` of the reflectors' factors. With
    /// D that diagonal, it is `(I + D U)^-1 D` for the U above the Gram matrix's diagonal. `room` has their shape.
    default void joinReflectors(Tile gram, Tile t, Tile room) {
        multiply(1, t, gram, 0, room);
        solve(room, Triangle.UNIT_UPPER, t);
    }

    /// `to = alpha from + beta to`, in any two types and orders. With `beta` 0, `to` is not read. A real
    /// `to` gets the real parts.
    void assign(Complex alpha, Selection from, Complex beta, Selection to);

    /// The same, with real factors.
    default void assign(double alpha, Selection from, double beta, Selection to) {
        assign(Complex.of(alpha), from, Complex.of(beta), to);
    }

    /// `to += factor from`.
    default void add(Complex factor, Tile from, Tile to) {
        assign(factor, Selection.of(from), Complex.ONE, Selection.of(to));
    }

    /// `to = x z` or `to = x / z`, element by element, in any types and orders.
    void combine(Tile x, Tile z, boolean divide, Tile to);

    /// `to = from`.
    default void copy(Tile from, Tile to) {
        assign(1, Selection.of(from), 0, Selection.of(to));
    }

    /// `tile = factor tile + shift`. With `factor` 0, it is not read.
    void scale(Tile tile, Complex factor, Complex shift);

    /// The same, with real numbers.
    default void scale(Tile tile, double factor, double shift) {
        scale(tile, Complex.of(factor), Complex.of(shift));
    }

    /// Sets each element of `to` to the function of that of `from`, which has the same order and real type. Returns
    /// whether all finite elements stayed so.
    boolean apply(MathFunction function, Tile from, Tile to);

    /// Sets all above the diagonal to zero.
    void clearUpper(Tile a);

    /// Multiplies element (i, j) by two to the power of `rows[i] + cols[j]`, with one rounding at most. Both are
    /// lists of ints on the device. So are `firstBelow` and `colsBelow`, which takes the place of `cols` from the
    /// row `firstBelow[j]` on.
    void scaleByPowers(Tile tile, long rows, long cols, long firstBelow, long colsBelow);

    /// For each row `i` of `u`: copies row `sources[i]` of `a` to it, and then, unless
    /// `successors[i]` is negative, overwrites that row with row `successors[i]`. No successor may be overwritten.
    /// If `a` is row-major, so is `u`.
    void pullRows(Tile a, long sources, long successors, Tile u);

    /// The measure of each column of `a`, summed in double. Not all measures read `b`.
    double[] measureColumns(Measure measure, Tile a, Tile b);

    /// Sets element (i, j) to `0.5 - x / 2^64`, where `x = multipliers[i] seeds[j] + increments[i]` in unsigned
    /// longs. An imaginary part is the generator's next number.
    void fillCongruential(Tile tile, long multipliers, long increments, long seeds);
}
