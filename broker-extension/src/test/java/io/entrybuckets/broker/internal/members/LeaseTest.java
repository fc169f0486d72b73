package io.entrybuckets.broker.internal.members;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.ReadKind;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.wire.Requests;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LeaseTest extends DispatcherRig {
    private static final Requests PROOF =
            new Requests(Ranges.NONE, Ranges.NONE, Ranges.NONE, List.of(), List.of(), true, false);

    @Test
    void replacedBrokerDoesNotSayAgainThatASegmentIsFinished() {
        finishTheSealedSegment();
        fenced = true;

        now += 1_000;
        report(2, Ranges.NONE, null, PROOF);

        assertThat(notices.get(2L).leaseUntilMillis()).isLessThan(now);
    }

    @Test
    void ownerSaysSoAfterOneWrite() {
        finishTheSealedSegment();

        now += 1_000;
        report(2, Ranges.NONE, null, PROOF);

        assertThat(notices.get(2L).leaseUntilMillis()).isEqualTo(now + LEASE_MILLIS);
        assertThat(notices.get(2L).finished()).isEqualTo(Ranges.ALL);
    }

    @Test
    void memberThatOnlyWatchesAFinishedSegmentCostsNoWrite() {
        finishTheSealedSegment();
        fenced = true;

        now += 1_000;
        report(1, Ranges.ALL, END, Requests.NONE);

        assertThat(notices.get(1L).leaseUntilMillis()).isEqualTo(now + LEASE_MILLIS);
    }

    @Test
    void newProcessUnderAStableIdIsNotToldTheLeaseOfTheLast() {
        holdTheEntry(1);
        fenced = true;
        now += LEASE_MILLIS - 1;
        report(1, Ranges.ALL, null, Requests.NONE);
        now += 2;

        restarts++;
        session++;
        report(1, Ranges.ALL, null, Requests.NONE);

        assertThat(notices.get(1L).session()).isEqualTo(session);
        assertThat(notices.get(1L).leaseUntilMillis()).isNegative();
    }

    private void finishTheSealedSegment() {
        holdTheEntry(1);
        dispatcher.onSealed(now);
        report(1, Ranges.ALL, END, Requests.NONE);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void memberThatRestsKeepsItsLanesUntilItFailsToAnswer(boolean ofAnEntry) {
        holdTheEntry(1);
        report(1, Ranges.ALL, END, Requests.NONE);
        report(
                1,
                Ranges.ALL,
                END,
                new Requests(Ranges.NONE, Ranges.NONE, Ranges.NONE, List.of(), List.of(), false, true));

        now += 10 * LEASE_MILLIS;
        members.onTick(now);
        assertThat(dispatcher.heldBy(1)).isEqualTo(Ranges.ALL);

        if (ofAnEntry) {
            when(host.logEnd()).thenReturn(Offset.after(1, 1));
            dispatcher.onRead(
                    ReadKind.HEAD,
                    List.of(new LogEntry<>(END, HashRange.ALL, 1, 1, 1, "")),
                    Offset.after(END.ledger(), END.entry()),
                    now);
            members.onTick(now);
            endWrites();
            verify(links, times(2)).send(any(), anyLong(), anyInt(), any());
        } else {
            dispatcher.onSealed(now);
        }
        members.onTick(now);
        now += LEASE_MILLIS;
        members.onTick(now);
        assertThat(dispatcher.heldBy(1)).isEqualTo(Ranges.NONE);
    }
}
