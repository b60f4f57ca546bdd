package dev.cannonade.bench.suites;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cannonade.comm.Context;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.testing.Environment;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LibraryBatchedTest {
    private static Work workOf(Workload workload) {
        workload.reset();
        workload.run();
        return workload.check();
    }

    @ParameterizedTest
    @EnumSource(names = {"CPU", "GPU"})
    void itDoesTheSameProductsAsTheBlockMultiply(DeviceKind device) {
        Environment.require(device);
        Context.builder().device(device).run(1, context -> {
            for (String shape : List.of("5:0.1:400", "4+9:0.3:131", "23:1:46", "64+4+17:0.5:340")) {
                LibraryBatched baseline = new LibraryBatched();
                BlockMultiply ours = new BlockMultiply();
                baseline.shape = shape;
                ours.shape = shape;
                Workload batched = baseline.prepare(context);
                assertThat(workOf(batched)).as(shape).isEqualTo(workOf(ours.prepare(context)));
                batched.run();
                assertThatThrownBy(batched::check).hasMessageContaining("the answer is wrong");
            }
        });
    }
}
