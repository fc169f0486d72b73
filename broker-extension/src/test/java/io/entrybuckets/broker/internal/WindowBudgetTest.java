package io.entrybuckets.broker.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Properties;
import org.junit.jupiter.api.Test;

class WindowBudgetTest {
    @Test
    void subscriptionsThatHoldEntriesShareTheBudgetEqually() {
        Properties conf = new Properties();
        conf.setProperty("entryBucketsWindowMegabytes", "6");
        conf.setProperty("entryBucketsSubscriptionWindowMegabytes", "4");
        WindowBudget budget = new WindowBudget(new Settings(conf));
        WindowBudget.Share first = budget.new Share();
        WindowBudget.Share second = budget.new Share();

        assertThat(first.limitBytes(1)).isEqualTo(4 << 20);
        assertThat(second.limitBytes(1)).isEqualTo(3 << 20);
        assertThat(first.limitBytes(2)).isEqualTo(3 << 20);
        second.limitBytes(0);
        assertThat(first.limitBytes(2)).isEqualTo(4 << 20);
    }
}
