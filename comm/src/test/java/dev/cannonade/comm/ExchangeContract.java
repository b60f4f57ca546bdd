package dev.cannonade.comm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// Neighbour exchange and gather-scatter against plain loops, by every method. Every rank draws all ranks' data.
final class ExchangeContract {
    private ExchangeContract() {}

    static void verify(Context context) {
        List<ExchangeOptions> methods = new ArrayList<>(List.of(ExchangeOptions.DEFAULT));
        for (ExchangeOptions.Packing packing : List.of(ExchangeOptions.Packing.HOST, ExchangeOptions.Packing.DEVICE)) {
            for (ExchangeOptions.Pattern pattern :
                    List.of(ExchangeOptions.Pattern.PAIRWISE, ExchangeOptions.Pattern.COLLECTIVE)) {
                methods.add(ExchangeOptions.DEFAULT.withPacking(packing).withPattern(pattern));
            }
        }
        for (int seed = 0; seed < methods.size(); seed++) {
            gatherScatter(context, methods.get(seed), new SplittableRandom(seed));
            neighbours(context, methods.get(seed), new SplittableRandom(seed));
        }
        mistakes(context);
    }

    private static void assertBothForms(
            Context context,
            double[] start,
            double[] expected,
            Consumer<double[]> onArray,
            Consumer<DeviceVector> onVector) {
        double[] array = start.clone();
        onArray.accept(array);
        assertThat(array).containsExactly(expected);
        try (DeviceVector vector = DeviceVector.of(context, start)) {
            onVector.accept(vector);
            assertThat(vector.toArray()).containsExactly(expected);
        }
    }

    private static void gatherScatter(Context context, ExchangeOptions options, SplittableRandom random) {
        // Some ranks have nothing, ids repeat inside a rank, and they span all of long.
        List<long[]> ids = Stream.generate(() -> random.longs(random.nextInt(4) * 70L, -60, 60)
                        .map(id -> id * (Long.MAX_VALUE / 60))
                        .toArray())
                .limit(context.size())
                .toList();
        List<double[]> values = ids.stream()
                .map(list -> random.doubles(list.length, -1, 1).toArray())
                .toList();
        try (GatherScatter plan = GatherScatter.of(context, ids.get(context.rank()), options)) {
            Map<Reduction, DoubleBinaryOperator> operators = new EnumMap<>(Map.<Reduction, DoubleBinaryOperator>of(
                    Reduction.SUM, Double::sum, Reduction.MIN, Math::min, Reduction.MAX, Math::max));
            operators.forEach((reduction, operator) -> {
                double[] expected = LongStream.of(ids.get(context.rank()))
                        .mapToDouble(id -> IntStream.range(0, context.size())
                                .mapToObj(rank -> IntStream.range(0, ids.get(rank).length)
                                        .filter(i -> ids.get(rank)[i] == id)
                                        .mapToDouble(i -> values.get(rank)[i])
                                        .reduce(operator))
                                .flatMapToDouble(OptionalDouble::stream)
                                .reduce(operator)
                                .orElseThrow())
                        .toArray();
                assertBothForms(
                        context,
                        values.get(context.rank()),
                        expected,
                        array -> plan.apply(array, reduction),
                        vector -> plan.apply(vector, reduction));
            });
            assertThat(plan.method().toString()).doesNotContain("auto");
            assertThat(options.pattern())
                    .isIn(ExchangeOptions.Pattern.AUTO, plan.method().pattern());
            assertThat(options.packing())
                    .isIn(ExchangeOptions.Packing.AUTO, plan.method().packing());
        }
    }

    /** Each element may be overwritten by any element of any rank, itself overwritten or not. */
    private static void neighbours(Context context, ExchangeOptions options, SplittableRandom random) {
        int length = 50;
        int me = context.rank();
        double[] start =
                IntStream.range(0, length).mapToDouble(i -> 1000 * me + i).toArray();
        double[] expected = start.clone();
        NeighbourExchange.Builder builder = NeighbourExchange.builder(context);
        for (int target = 0; target < context.size(); target++) {
            for (int to = 0; to < length; to += 1 + random.nextInt(8)) {
                int source = random.nextInt(context.size());
                int from = random.nextInt(length);
                if (source == me) {
                    builder.send(target, from);
                }
                if (target == me) {
                    builder.receive(source, to);
                    expected[to] = 1000 * source + from;
                }
            }
        }
        try (NeighbourExchange plan = builder.build(options)) {
            assertBothForms(context, start, expected, plan::exchange, plan::exchange);
        }
    }

    private static void mistakes(Context context) {
        int last = context.size() - 1;
        assertThatThrownBy(() -> NeighbourExchange.builder(context)
                        .send(0, context.rank() == last ? new int[2] : new int[0])
                        .build())
                .hasMessageContaining("rank " + last + " sends 2 elements to rank 0, which expects 0");
        assertThatThrownBy(() ->
                        NeighbourExchange.builder(context).send(last + 1, 0).build())
                .hasMessageContaining("does not exist");
        assertThatThrownBy(() -> NeighbourExchange.builder(context)
                        .send(context.rank(), 0, 1)
                        .receive(context.rank(), 3, 3)
                        .build())
                .hasMessageContaining("element 3 is received twice");
        try (GatherScatter plan = GatherScatter.of(context, new long[] {1, 1})) {
            double[] values = context.rank() == last ? new double[] {1, 2, 3} : new double[] {1, 2};
            assertThatThrownBy(() -> plan.apply(values, Reduction.SUM))
                    .hasMessageContaining("planned for 2 elements, but the vector has 3");
            assertThat(values).startsWith(1, 2);
        }
    }
}
