package io.entrybuckets.broker.internal.lanes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.entrybuckets.broker.internal.lanes.history.Cause;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Ranges;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HandoversTest extends EngineRig {
    private Consumer a;

    @BeforeEach
    void aHoldsThreeEntriesOfTheHighHalf() {
        a = new Consumer(1, Ranges.ALL);
        publish(HIGH, HIGH, HIGH);
        runStorage();
    }

    @Test
    void laneWaitsUntilItsOwnerHasSaidHowFarItGotAndAcknowledgedThatMuch() {
        Consumer b = new Consumer(2, HIGH);
        a.acknowledge(HIGH, 1);
        assertThat(b.held()).isEqualTo(Ranges.NONE);

        a.settle(2);
        assertThat(b.held()).isEqualTo(Ranges.NONE);

        a.acknowledge(HIGH, 2);
        runStorage();
        assertThat(b.got).as("what was only prefetched").containsExactly(2L);
        assertThat(evictions).isEmpty();
    }

    @Test
    void theOwnersOtherLanesKeepFlowing() {
        new Consumer(2, HIGH);
        publish(HIGH, LOW);
        runStorage();

        assertThat(a.got).containsExactly(0L, 1L, 2L, 4L);
    }

    @Test
    void laneMovesAtTheDeadlineAndWhatWasUnacknowledgedRepeats() {
        Consumer b = new Consumer(2, HIGH);
        a.acknowledge(HIGH, 1);
        pass(REVOKE_MILLIS - 1);
        assertThat(b.held()).isEqualTo(Ranges.NONE);

        pass(1);
        runStorage();
        assertThat(b.got).containsExactly(1L, 2L);
        assertThat(evictions).containsExactly(Cause.REVOKE_DEADLINE);
    }

    @Test
    void retainedLaneStaysAlthoughItIsAcknowledged() {
        dispatcher.hold(a.id, new Holds(HIGH, Ranges.NONE, Ranges.NONE));
        Consumer b = new Consumer(2, HIGH);
        a.acknowledge(HIGH, 3);
        a.settle(3);
        assertThat(b.held()).isEqualTo(Ranges.NONE);

        dispatcher.hold(a.id, Holds.NONE);
        dispatcher.advance(now);
        assertThat(b.held()).isEqualTo(HIGH);
    }

    @Test
    void revokeThatIsTakenBackGoesOnFromWhatWasHandedOver() {
        new Consumer(2, HIGH);
        a.settle(2);
        a.got.clear();

        a.claim(Ranges.ALL);
        pass(REVOKE_MILLIS);
        runStorage();

        assertThat(a.got).containsExactly(2L);
        assertThat(evictions).isEmpty();
    }

    @Test
    void consumerThatIsAwayKeepsItsLanesUntilItsFrontEndLetsGo() {
        dispatcher.disconnect(a.id);
        Consumer b = new Consumer(2, Ranges.ALL);
        pass(10L * REVOKE_MILLIS);
        assertThat(b.held()).isEqualTo(Ranges.NONE);

        dispatcher.leave(a.id, Cause.DISCONNECTED, now);
        dispatcher.advance(now);
        assertThat(b.held()).isEqualTo(Ranges.ALL);
    }

    @Test
    void acknowledgementFromAnEarlierTenureCountsForNothing() {
        dispatcher.release(a.id, Ranges.NONE, Cause.LEASE_LOST, now);
        a.claim(Ranges.ALL);
        a.acknowledge(HIGH, 3);
        a.got.clear();
        runStorage();

        assertThat(a.got).containsExactly(0L, 1L, 2L);
    }

    @Test
    void noLaneIsFlowingAndRevokedAtOnce() {
        assertThatIllegalStateException()
                .isThrownBy(() -> Lane.free(Mark.START).grantedTo(1, 1).in(Lane.Phase.FLOWING, 5));
    }
}
