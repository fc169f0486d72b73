package io.entrybuckets.broker.internal.lanes;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.broker.internal.lanes.history.Cause;
import io.entrybuckets.broker.internal.lanes.log.ReadKind;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class CursorWritesTest extends EngineRig {
    private final Consumer a = new Consumer(1, Ranges.ALL);

    @Test
    void noRunStartsBeforeItsOwnerIsStored() {
        endOwnersWrite(false);
        pass(dispatcher.nextDeadlineMillis() - now);
        assertThat(ownerWrites).hasSize(2);
        assertThat(dispatcher.runsOf(a.id)).isEmpty();

        endOwnersWrite(true);

        assertThat(dispatcher.runsOf(a.id)).hasSize(1);
    }

    @Test
    void writeThatBeganBeforeAGrantDoesNotCoverIt() {
        dispatcher.leave(a.id, Cause.LEFT, now);
        Consumer b = new Consumer(2, Ranges.ALL);

        endOwnersWrite(true);
        assertThat(dispatcher.runsOf(b.id)).isEmpty();

        endOwnersWrite(true);
        assertThat(dispatcher.runsOf(b.id)).hasSize(1);
    }

    @Test
    void progressIsStoredOnceAnIntervalAndAnIdleSubscriptionWritesNothing() {
        publish(LOW, LOW);
        runStorage();
        watermarkWrites.clear();

        a.acknowledge(Ranges.ALL, 1);
        a.acknowledge(Ranges.ALL, 2);
        assertThat(watermarkWrites).isEmpty();
        pass(INTERVAL_MILLIS);
        runStorage();
        pass(100L * PROOF_MILLIS);

        assertThat(watermarkWrites).extracting(Watermarks::floor).containsExactly(at(2));
        assertThat(dispatcher.nextDeadlineMillis()).isEqualTo(Time.NEVER);
    }

    @Test
    void brokerThatCannotWriteStopsSending() {
        publish(LOW);
        runStorage();
        pass(PROOF_MILLIS);
        endWatermarksWrite(false);

        publish(LOW);
        endRead(ReadKind.HEAD);
        assertThat(a.got).containsExactly(0L);

        pass(dispatcher.nextDeadlineMillis() - now);
        endWatermarksWrite(true);
        assertThat(a.got).containsExactly(0L, 1L);
    }

    @Test
    void writeInFlightIsNoProofForALaterRequest() {
        publish(LOW);
        long ticket = dispatcher.proof().request();

        endWatermarksWrite(true);
        assertThat(dispatcher.proof().isGiven(ticket)).isFalse();

        endWatermarksWrite(true);
        assertThat(dispatcher.proof().isGiven(ticket)).isTrue();
    }

    @Test
    void sealedRangeIsFinishedOnlyOnceThatIsStored() {
        publish(LOW);
        dispatcher.onSealed(now);
        runStorage();

        a.acknowledge(Ranges.ALL, 1);
        assertThat(dispatcher.holdingsOf(a.id, List.of()).ended()).isEqualTo(Ranges.ALL);
        assertThat(dispatcher.finished()).isEqualTo(Ranges.NONE);

        endWatermarksWrite(true);
        assertThat(dispatcher.finished()).isEqualTo(Ranges.ALL);
    }

    @Test
    void writeThatKeepsFailingIsTriedLessAndLessOften() {
        publish(LOW);
        runStorage();
        a.acknowledge(Ranges.ALL, 1);
        List<Long> waits = new ArrayList<>();
        for (int failures = 0; failures < 9; failures++) {
            waits.add(dispatcher.nextDeadlineMillis() - now);
            now = dispatcher.nextDeadlineMillis();
            dispatcher.advance(now);
            endWatermarksWrite(false);
        }

        assertThat(waits).endsWith(400L, 800L, 1_600L, 3_200L, 5_000L, 5_000L);
    }
}
