package dev.cannonade.sparse.block;

/// The scalars and the filter of `C = alpha A B + beta C`. Immutable.
public final class MultiplyOptions {
    /// `C = A B`, unfiltered.
    public static final MultiplyOptions DEFAULT = new MultiplyOptions(1, 0, 0);

    private final double alpha;
    private final double beta;
    private final double filter;

    private MultiplyOptions(double alpha, double beta, double filter) {
        this.alpha = alpha;
        this.beta = beta;
        this.filter = filter;
    }

    /// The factor of the product. At 0, A and B are not read.
    public MultiplyOptions withAlpha(double alpha) {
        return new MultiplyOptions(alpha, beta, filter);
    }

    /// The factor of the old C. At 0 its blocks are dropped, even if they hold NaN.
    public MultiplyOptions withBeta(double beta) {
        return new MultiplyOptions(alpha, beta, filter);
    }

    /// Filters by Frobenius norm, as DBCSR does; 0 turns that off.
    ///
    /// The product of blocks (i,k) and (k,j) is skipped when `|A(i,k)| |alpha B(k,j)| < eps / n(i)`, where n(i)
    /// counts the blocks in row i of A. Afterwards every block of C with a norm under `eps` is removed.
    public MultiplyOptions withFilter(double eps) {
        return new MultiplyOptions(alpha, beta, checkFilter(eps));
    }

    static double checkFilter(double eps) {
        if (!Double.isFinite(eps) || eps < 0) {
            throw new IllegalArgumentException("the filter must be a finite number of 0 or more, not " + eps);
        }
        return eps;
    }

    /// The factor of the product.
    public double alpha() {
        return alpha;
    }

    /// The factor of the old C.
    public double beta() {
        return beta;
    }

    /// The filter's threshold, or 0.
    public double filter() {
        return filter;
    }

    @Override
    public String toString() {
        return "alpha " + alpha + ", beta " + beta + ", filter " + filter;
    }
}
