package io.entrybuckets.broker.internal.lanes;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.broker.internal.lanes.Outlet.Room;
import io.entrybuckets.broker.internal.lanes.log.ReadKind;
import io.entrybuckets.proto.internal.Ranges;
import org.junit.jupiter.api.Test;

class WindowTest extends EngineRig {
    private final Consumer a = new Consumer(1, LOW);
    private final Consumer b = new Consumer(2, HIGH);

    @Test
    void consumersShareOneReadAndGetOnlyTheirOwnEntries() {
        publish(LOW, HIGH, Ranges.ALL);
        runStorage();

        assertThat(a.got).containsExactly(0L, 2L);
        assertThat(b.got).containsExactly(1L, 2L);
        assertThat(entriesRead).isEqualTo(3);
        assertThat(dispatcher.windowBytes()).isZero();
    }

    @Test
    void consumerThatPausesBrieflyIsServedFromTheWindow() {
        b.room = Room.NONE;
        publish(HIGH, LOW, HIGH);
        runStorage();

        resume(b);

        assertThat(b.got).containsExactly(0L, 2L);
        assertThat(entriesRead).isEqualTo(3);
    }

    @Test
    void stuckConsumerDelaysNobodyEndsUpCostingNothingAndReadsAgain() {
        windowLimit = 3L * ENTRY_BYTES;
        b.room = Room.NONE;
        for (int i = 0; i < 10; i++) {
            publish(HIGH, LOW);
            runStorage();
            assertThat(dispatcher.windowBytes()).isLessThanOrEqualTo(windowLimit);
        }
        assertThat(a.got).hasSize(10);
        assertThat(dispatcher.windowBytes()).isZero();

        resume(b);

        assertThat(b.got).hasSize(10).isSorted();
    }

    @Test
    void backlogIsReadOnePageAheadOfTheConsumersAndNoFurther() {
        runStorage();
        publish(LOW, LOW, LOW, LOW);
        a.room = Room.NONE;
        b.room = Room.NONE;

        endRead(ReadKind.HEAD);
        runStorage();

        assertThat(entriesRead).isEqualTo(2);
        assertThat(reading).isEmpty();

        a.room = new Room(1_000, Long.MAX_VALUE);
        resume(b);

        assertThat(a.got).containsExactly(0L, 1L, 2L, 3L);
        assertThat(entriesRead).isEqualTo(4);
    }

    @Test
    void nothingIsReadAheadThatWouldPushOutThePageInUse() {
        windowLimit = 3L * ENTRY_BYTES / 2;
        runStorage();
        publish(LOW, LOW);
        a.room = Room.NONE;
        b.room = Room.NONE;

        endRead(ReadKind.HEAD);

        assertThat(reading).isEmpty();
    }

    @Test
    void nothingIsReadAheadForConsumersThatHaveFilledUpDuringAPause() {
        runStorage();
        publish(LOW, LOW);
        a.room = Room.NONE;
        b.room = Room.NONE;
        dispatcher.onReadFailed(ReadKind.CATCH_UP, now);

        assertThat(endRead(ReadKind.HEAD)).isTrue();

        assertThat(reading).isEmpty();
    }

    @Test
    void failedReadIsTriedAgainAfterAPause() {
        runStorage();
        reading.clear();
        dispatcher.onReadFailed(ReadKind.HEAD, now);
        assertThat(reading).isEmpty();

        pass(dispatcher.nextDeadlineMillis() - now);

        assertThat(reading).containsOnlyKeys(ReadKind.HEAD);
    }

    @Test
    void closingReleasesEveryEntry() {
        b.room = Room.NONE;
        publish(HIGH, LOW);
        runStorage();
        assertThat(entriesReleased).isZero();

        dispatcher.close(now);

        assertThat(entriesReleased).isEqualTo(2);
    }

    private void resume(Consumer consumer) {
        consumer.room = a.room;
        dispatcher.advance(now);
        runStorage();
    }
}
