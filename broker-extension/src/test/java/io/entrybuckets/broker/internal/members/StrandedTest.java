package io.entrybuckets.broker.internal.members;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.wire.Requests;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of a member's lanes when its connection goes, and its process may not know. */
class StrandedTest extends DispatcherRig {
    @Test
    void lanesWithMessagesWaitOutTheLease() {
        holdTheEntry(1);
        members.onClosed(1L, 1, now);

        now += LEASE_MILLIS - 1;
        report(2, Ranges.ALL, null, Requests.NONE);
        assertThat(at(5).owner()).isEqualTo(1);
        assertThat(members.nextDeadlineMillis()).isLessThanOrEqualTo(LEASE_MILLIS);

        members.onTick(++now);
        assertThat(at(5).owner()).isEqualTo(2);
    }

    @Test
    void theOtherLanesMoveAtOnce() {
        holdTheEntry(1);
        long run = notices.get(1L).runs().get(0).id();
        var done = List.of(new Progress(run, HIGH, Mark.at(END), Mark.at(END)));
        members.onReport(
                1L,
                1,
                1,
                new SegmentReport(
                        1,
                        now,
                        true,
                        0,
                        Epoch.NONE,
                        Ranges.ALL,
                        done,
                        Requests.NONE,
                        1,
                        false,
                        OptionalLong.empty(),
                        null),
                now);

        members.onClosed(1L, 1, now);
        report(2, Ranges.ALL, null, Requests.NONE);

        assertThat(notices.get(2L).held()).isEqualTo(HIGH);
    }

    @Test
    void lanesWhoseStateAListenerKeepsWaitToo() {
        holdTheEntry(1);
        report(1, Ranges.ALL, END, new Requests(LOW, Ranges.NONE, Ranges.NONE, List.of(), List.of(), false, false));

        members.onClosed(1L, 1, now);
        report(2, Ranges.ALL, null, Requests.NONE);

        assertThat(notices.get(2L).held()).isEqualTo(HIGH);
    }

    @Test
    void lanesThatPulsarHasSkippedUnderAPrefetchWaitToo() {
        holdTheEntry(1);
        dispatcher.onFloorMoved(END, now);

        members.onClosed(1L, 1, now);
        report(2, Ranges.ALL, null, Requests.NONE);

        assertThat(at(5).owner()).isEqualTo(1);
    }

    @Test
    void everythingMovesAtOnceAfterAGracefulClose() {
        holdTheEntry(1);
        members.onReport(
                1L,
                1,
                1,
                new SegmentReport(
                        1,
                        now,
                        false,
                        0,
                        Epoch.NONE,
                        Ranges.NONE,
                        List.of(),
                        Requests.NONE,
                        1,
                        true,
                        OptionalLong.empty(),
                        null),
                now);
        members.onClosed(1L, 1, now);

        report(2, Ranges.ALL, null, Requests.NONE);

        assertThat(notices.get(2L).held()).isEqualTo(Ranges.ALL);
    }

    @Test
    void theSameConsumerGoesOnAtOnce() {
        holdTheEntry(1);
        members.onClosed(1L, 1, now);

        session++;
        report(1, Ranges.ALL, FIRST, Requests.NONE);

        assertThat(notices.get(1L).runs()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anotherProcessWithItsStableIdWaitsOutTheLease(boolean firstIsSeenToGo) {
        holdTheEntry(1);
        if (firstIsSeenToGo) {
            members.onClosed(1L, 1, now);
        }

        session++;
        restarts++;
        now += LEASE_MILLIS - 1;
        report(1, Ranges.ALL, null, Requests.NONE);
        assertThat(notices.get(1L).runs()).isEmpty();

        members.onTick(++now);
        assertThat(notices.get(1L).runs()).hasSize(1);
    }

    @Test
    void theNextDispatcherWaitsForNoMoreThanThatLease() {
        holdTheEntry(1);
        members.onClosed(1L, 1, now);
        members.close(now);
        dispatcher.close(now);

        now += LEASE_MILLIS - 1;
        activate();
        report(2, Ranges.ALL, null, Requests.NONE);
        assertThat(at(5).owner()).isEqualTo(1);

        members.onTick(++now);
        assertThat(at(5).owner()).isEqualTo(2);
    }
}
