package dev.cannonade.dense.kernel;

/// Some number of steps of Linpack's generator, as the map `x -> multiplier * x + increment` on unsigned longs.
public record Congruential(long multiplier, long increment) {
    private static final Congruential STEP = new Congruential(6364136223846793005L, 1);

    /// The map of `count` steps, found by squaring.
    public static Congruential steps(long count) {
        Congruential total = new Congruential(1, 0);
        Congruential power = STEP;
        for (long left = count; left != 0; left >>>= 1) {
            if ((left & 1) != 0) {
                total = total.then(power);
            }
            power = power.then(power);
        }
        return total;
    }

    /// These steps, and then those.
    public Congruential then(Congruential next) {
        return new Congruential(multiplier * next.multiplier, next.apply(increment));
    }

    /// The state after these steps.
    public long apply(long state) {
        return multiplier * state + increment;
    }

    /// The number that a state stands for. Its halves convert exactly, so it is rounded once.
    public static double value(long state) {
        return 0.5 - ((double) (state >>> 32) + (double) (state & 0xFFFFFFFFL) * 0x1p-32) * 0x1p-32;
    }
}
