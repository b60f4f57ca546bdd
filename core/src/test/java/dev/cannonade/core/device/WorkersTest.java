package dev.cannonade.core.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkersTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 5})
    void visitsEveryItemOnce(int threads) {
        try (Workers workers = new Workers(threads)) {
            for (int items : new int[] {0, 1, 2, 7, 1000, 100_003}) {
                AtomicLongArray visits = new AtomicLongArray(items);
                workers.forEach(
                        items, (_, first, end) -> IntStream.range(first, end).forEach(visits::incrementAndGet));
                assertThat(IntStream.range(0, items).filter(item -> visits.get(item) != 1))
                        .isEmpty();
            }
        }
    }

    @Test
    void aFailureReachesTheCallerAndAnInterruptIsKept() {
        try (Workers workers = new Workers(3)) {
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> workers.forEach(100, (_, first, _) -> Objects.checkIndex(first, 50)))
                    .isInstanceOf(IndexOutOfBoundsException.class);
            assertThat(Thread.interrupted()).isTrue();
            AtomicInteger items = new AtomicInteger();
            workers.forEach(100, (_, first, end) -> items.addAndGet(end - first));
            assertThat(items).hasValue(100);
        }
    }
}
