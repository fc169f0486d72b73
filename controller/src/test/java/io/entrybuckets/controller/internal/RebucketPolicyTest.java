package io.entrybuckets.controller.internal;

import static io.entrybuckets.controller.internal.Harness.COOLDOWN;
import static io.entrybuckets.controller.internal.Harness.LEASE;
import static io.entrybuckets.controller.internal.Harness.REBUCKET_AFTER;
import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.controller.internal.RebucketPolicy.Request;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class RebucketPolicyTest {
    @Test
    void aLastingCrowdGetsMoreBucketsAndIsNotAskedForAgainDuringTheCooldown() {
        Harness h = new Harness(Layouts.flat(1, 4));
        h.connect(1, 2, 3, 4, 5);
        h.run(REBUCKET_AFTER - 1);
        assertThat(h.rebuckets).isEmpty();
        h.pass(1);
        assertThat(h.rebuckets).containsExactly(new Request(0, 8));

        h.change(Layouts.rebucket(h.layout, 0, 8));
        h.connect(6, 7, 8, 9);
        h.run(COOLDOWN - 1);
        assertThat(h.rebuckets).hasSize(1);
        h.pass(1);
        assertThat(h.rebuckets).containsExactly(new Request(0, 8), new Request(1, 16));
    }

    @Test
    void aBreakStartsTheWaitOver() {
        Harness h = new Harness(Layouts.flat(1, 4));
        h.connect(1, 2, 3, 4, 5);
        h.run(REBUCKET_AFTER - 1);
        h.leave(5);
        h.connect(5);
        h.run(REBUCKET_AFTER - 1);
        assertThat(h.rebuckets).isEmpty();
        h.connect(6);
        h.pass(1);
        assertThat(h.rebuckets).hasSize(1);
    }

    @Test
    void onlySegmentsThatWouldGainAreRebucketed() {
        Harness h = new Harness(Layouts.withBuckets(1, 4, 2));
        h.connect(LongStream.rangeClosed(1, 12).toArray());
        h.run(REBUCKET_AFTER);
        assertThat(h.rebuckets).containsExactly(new Request(0, 4), new Request(2, 4));
    }

    @Test
    void theLimitOnBucketsHolds() {
        Harness h =
                new Harness(Layouts.flat(1, 4), new CoordinatorSettings(LEASE, 50, 2, 0, COOLDOWN, 12, true, 60_000));
        h.connect(LongStream.rangeClosed(1, 40).toArray());
        h.run(COOLDOWN);
        assertThat(h.rebuckets).containsExactly(new Request(0, 8), new Request(0, 8));
        h.change(Layouts.rebucket(h.layout, 0, 8));
        h.run(2 * COOLDOWN);
        assertThat(h.rebuckets).hasSize(2);
    }

    @Test
    void anEndlessWaitDoesNotOverflow() {
        Harness h = new Harness(
                Layouts.flat(1, 1), new CoordinatorSettings(LEASE, 50, 2, Long.MAX_VALUE, 0, 16, true, 60_000));
        h.now = 1_000;
        h.connect(1, 2);
        h.run(LEASE);
        assertThat(h.rebuckets).isEmpty();
    }
}
