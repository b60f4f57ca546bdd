package dev.cannonade.bench.compare;

import java.util.Comparator;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/// One problem, with our program and those of the peers.
///
/// @param setUp what makes the input, if it needs any
record Contest(String title, List<Program> setUp, Program ours, List<Program> peers) {
    /// The medians over the rounds. The peer is the fastest one.
    record Result(
            String title, double gflops, String peer, double peerGflops, double ratio, double lowest, double highest) {}

    Contest(String title, Program ours, Program... peers) {
        this(title, List.of(), ours, List.of(peers));
    }

    /// Runs the programs in turn, so that a busy moment of the machine falls on all alike.
    Result play(int rounds) {
        setUp.forEach(Program::run);
        double[] mine = new double[rounds];
        double[][] theirs = new double[peers.size()][rounds];
        for (int round = 0; round < rounds; round++) {
            mine[round] = ours.gflops();
            for (int peer = 0; peer < peers.size(); peer++) {
                theirs[peer][round] = peers.get(peer).gflops();
            }
        }
        int best = IntStream.range(0, peers.size())
                .boxed()
                .max(Comparator.comparingDouble(peer -> median(theirs[peer])))
                .orElseThrow();
        double[] ratios = IntStream.range(0, rounds)
                .mapToDouble(round -> mine[round] / theirs[best][round])
                .sorted()
                .toArray();
        return new Result(
                title,
                median(mine),
                peers.get(best).name(),
                median(theirs[best]),
                median(ratios),
                ratios[0],
                ratios[rounds - 1]);
    }

    static double median(double[] values) {
        double[] sorted = DoubleStream.of(values).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
