package dev.cannonade.core.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cannonade.core.MemoryBudgetException;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class MemoryPoolTest {
    private final Counting allocator = new Counting();

    /** Hands out made-up addresses, and refuses past a limit. */
    private static final class Counting implements Allocator {
        final Map<Long, Long> held = new HashMap<>();
        long limit = Long.MAX_VALUE;
        long calls;
        boolean slow;

        @Override
        public boolean isSlow() {
            return slow;
        }

        long heldBytes() {
            return held.values().stream().mapToLong(bytes -> bytes).sum();
        }

        @Override
        public long allocate(long bytes) {
            if (heldBytes() + bytes > limit) {
                return 0;
            }
            held.put(++calls << 32, bytes);
            return calls << 32;
        }

        @Override
        public void free(long address) {
            assertThat(held.remove(address)).isNotNull();
        }
    }

    @Test
    void reusesAClosedBufferOnceHoweverOftenItIsClosed() {
        try (MemoryPool pool = new MemoryPool(allocator, "test memory", 1 << 20)) {
            Buffer first = pool.allocate(1000);
            first.close();
            first.close();
            assertThat(pool.allocate(990).address()).isEqualTo(first.address());
            assertThat(pool.allocate(990).address()).isNotEqualTo(first.address());
        }
        assertThat(allocator.held).isEmpty();
    }

    @Test
    void aSlowAllocatorIsSparedCallsWhileThereIsRoom() {
        allocator.slow = true;
        try (MemoryPool pool = new MemoryPool(allocator, "test memory", 1 << 30)) {
            pool.allocate(1 << 20).close();
            pool.allocate(600_000).close();
            assertThat(allocator.calls).isOne();
            pool.allocate(400_000).close();
            assertThat(allocator.calls).isEqualTo(2);
            pool.allocate(1 << 29);
            pool.allocate(600_000);
            assertThat(pool.usedBytes()).isEqualTo((1 << 29) + MemoryPool.sizeClass(600_000));
        }
        assertThat(allocator.held).isEmpty();
    }

    @Test
    void refusesWhatIsOverTheBudgetAndStaysUsable() {
        try (MemoryPool pool = new MemoryPool(allocator, "test memory", 1 << 20)) {
            Buffer most = pool.allocate(900_000);
            assertThatThrownBy(() -> pool.allocate(200_000))
                    .isInstanceOf(MemoryBudgetException.class)
                    .hasMessageContainingAll("195 KiB", "test memory", "1.00 MiB", "--memory");
            most.close();
            assertThat(pool.allocate(1 << 20).bytes()).isEqualTo(1 << 20);
        }
    }

    @Test
    void idleBuffersNeverPushItOverTheBudget() {
        long budget = 256L << 20;
        SplittableRandom random = new SplittableRandom(1);
        try (MemoryPool pool = new MemoryPool(allocator, "test memory", budget)) {
            for (int round = 0; round < 2000; round++) {
                pool.allocate(random.nextLong(budget / 2)).close();
                assertThat(allocator.heldBytes())
                        .isLessThanOrEqualTo(budget + (long) MemoryPool.SLACK_BYTES * allocator.held.size());
            }
            assertThat(pool.usedBytes()).isZero();
        }
    }

    @Test
    void givesIdleBuffersBackWhenTheSystemRunsOut() {
        allocator.limit = 1_500_000;
        try (MemoryPool pool = new MemoryPool(allocator, "test memory", 1 << 30)) {
            pool.allocate(1_000_000).close();
            assertThat(pool.allocate(700_000).address()).isNotZero();
            assertThatThrownBy(() -> pool.allocate(1_000_000)).hasMessageContaining("the system refused");
        }
    }

    @Test
    void anAbandonedBufferIsNeitherReusedNorFreed() {
        try (MemoryPool pool = new MemoryPool(allocator, "test memory", 1 << 20)) {
            Buffer inFlight = pool.allocate(1000);
            pool.abandon();
            inFlight.close();
            assertThat(pool.allocate(1000).address()).isNotEqualTo(inFlight.address());
        }
        assertThat(allocator.held).hasSize(2);
    }
}
