package dev.cannonade.comm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cannonade.comm.channel.Channel;
import dev.cannonade.comm.channel.Message;
import dev.cannonade.comm.runtime.RankContext;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.memory.Buffer;
import dev.cannonade.core.memory.Scope;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;

/// What every transport must do, on whatever device the context has.
final class ChannelContract {
    private ChannelContract() {}

    static void verify(RankContext context) {
        for (int longs : new int[] {0, 1, 1000, 1_300_001}) {
            ring(context, longs);
        }
        everyoneToEveryone(context, context.channel());
    }

    private static long[] pattern(int from, int to, int nth, int longs) {
        return new SplittableRandom((from * 100L + to) * 100 + nth).longs(longs).toArray();
    }

    static void ring(RankContext context, int longs) {
        exchange(context, context.channel(), 1, (from, to) -> to == (from + 1) % context.size() ? longs : 0);
    }

    /** Three messages for each pair, of lengths that differ by direction and are sometimes 0. */
    static void everyoneToEveryone(RankContext context, Channel channel) {
        exchange(context, channel, 3, (from, to) -> (7 * from + 3 * to) % 5 * 1111);
    }

    private static void exchange(RankContext context, Channel channel, int messages, IntBinaryOperator longs) {
        Device device = context.hardware();
        int me = context.rank();
        List<Message> sends = new ArrayList<>();
        List<Message> receives = new ArrayList<>();
        List<long[]> expected = new ArrayList<>();
        try (Scope scope = new Scope()) {
            for (int nth = 0; nth < messages; nth++) {
                for (int peer : IntStream.range(0, context.size())
                        .filter(rank -> rank != me)
                        .toArray()) {
                    Buffer out = scope.own(
                            device.upload(MemorySegment.ofArray(pattern(me, peer, nth, longs.applyAsInt(me, peer)))));
                    Buffer in = scope.own(device.upload(MemorySegment.ofArray(new long[longs.applyAsInt(peer, me)])));
                    sends.add(new Message(peer, out.address(), out.bytes()));
                    receives.add(new Message(peer, in.address(), in.bytes()));
                    expected.add(pattern(peer, me, nth, longs.applyAsInt(peer, me)));
                }
            }
            Channel.Transfer transfer = channel.start(sends, receives);
            context.barrier(); // collectives go on beside a transfer
            transfer.await();
            for (int i = 0; i < receives.size(); i++) {
                long[] arrived = device.downloadLongs(receives.get(i).address(), expected.get(i).length);
                assertThat(Arrays.mismatch(arrived, expected.get(i)))
                        .as("first wrong value of %s", receives.get(i))
                        .isEqualTo(-1);
            }
        }
    }
}
