package dev.cannonade.bench.suites;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cannonade.comm.Context;
import dev.cannonade.core.DeviceKind;
import org.junit.jupiter.api.Test;

class WorkloadTest {
    @Test
    void aProductThatWasNotDoneOrIsSlightlyOffFailsItsCheck() {
        Context.builder().device(DeviceKind.CPU).run(2, context -> {
            DenseProduct product = new DenseProduct(context, 40);
            assertThatThrownBy(product::check).hasMessageContaining("the answer is wrong");
            product.run();
            assertThat(product.check().amount()).isEqualTo(2 * 40 * 40 * 40);
            product.c.scale(1 + 1e-8);
            assertThatThrownBy(product::check).hasMessageContaining("the answer is wrong");
            product.c.scale(Double.NaN);
            assertThatThrownBy(product::check).hasMessageContaining("NaN");
        });
    }
}
