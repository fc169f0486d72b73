package io.entrybuckets.broker.internal.lanes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.Mockito.RETURNS_MOCKS;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.entrybuckets.broker.internal.lanes.Snapshot.Cause;
import io.entrybuckets.broker.internal.lanes.Snapshot.Handover;
import io.entrybuckets.broker.internal.lanes.Snapshot.Reason;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.wire.Attempt;
import io.entrybuckets.proto.internal.wire.Requests;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a real dispatcher says of its lanes, on a log of one entry. Members are their own links. */
class LaneSurveyTest {
    private static final int LEASE_MILLIS = 5_000;
    private static final int REVOKE_MILLIS = 3_000;
    private static final Offset FIRST = Offset.before(1, 0);
    private static final Offset END = Offset.after(1, 0);
    private static final Ranges LOW = Ranges.of(0, 0x7fff);
    private static final Ranges HIGH = Ranges.of(0x8000, 0xffff);
    private static final Stored NEW = new Stored(FIRST, null, Owners.NONE, 0);

    @SuppressWarnings("unchecked")
    private final Host<Long, String> host = mock(Host.class, RETURNS_MOCKS);

    private final HandoverLog log = new HandoverLog();
    private final Map<Long, SegmentNotice> notices = new HashMap<>();
    private SegmentDispatcher<Long, String> dispatcher;
    private long now;
    private long revision;
    private boolean storing;

    @BeforeEach
    void start() {
        when(host.logEnd()).thenReturn(END);
        when(host.room(any())).thenReturn(new Host.Room(100, 1 << 20));
        when(host.admits(any(), any())).thenReturn(true);
        when(host.windowLimitBytes(anyLong())).thenReturn(1L << 20);
        doAnswer(call -> notices.put(call.getArgument(0), call.getArgument(1)))
                .when(host)
                .tell(any(), any());
        doAnswer(call -> storing = true).when(host).store(any(Watermarks.class));
        dispatcher = new SegmentDispatcher<>(
                new DispatchSettings(LEASE_MILLIS, REVOKE_MILLIS, 0, 1_000), NEW, host, log, now);
    }

    @Test
    void anOwnerThatSitsOnAMessageIsToldFromOneThatIsFull() {
        holdTheEntry(1);
        assertThat(at(5).reason()).isEqualTo(Reason.FLOWING);

        for (int i = 0; i < 2; i++) {
            now += LEASE_MILLIS / 2;
            report(1, Ranges.ALL, FIRST, Requests.NONE);
        }
        assertThat(at(5)).isEqualTo(new LaneState(1, 0, FIRST, Reason.NO_ACK, null));

        when(host.room(any())).thenReturn(Host.Room.NONE);
        dispatcher.onTick(now);
        assertThat(at(5).reason()).isEqualTo(Reason.NO_PERMITS);
        assertThat(at(5).describe(HashRange.ALL, new LagIndex.Lag(0, 0L, 1), LEASE_MILLIS)
                        .reason())
                .as("with nothing to send")
                .isEqualTo(Reason.FLOWING);
    }

    @Test
    void aHandoverNamesBothMembersAndIsTimedFromTheRevoke() {
        holdTheEntry(1);
        report(2, HIGH, null, Requests.NONE);
        report(1, LOW, FIRST, Requests.NONE);
        assertThat(at(0x8000)).isEqualTo(new LaneState(1, 2, FIRST, Reason.HANDOVER, null));

        now += 40;
        report(1, LOW, END, Requests.NONE);

        assertThat(at(0x8000).owner()).isEqualTo(2);
        assertThat(log.recent(id -> id == 0 ? null : "m" + id, 0))
                .extracting(Handover::fromName, Handover::toName, Handover::ranges, Handover::cause, Handover::millis)
                .containsExactly(
                        tuple("m1", "m2", HIGH.list(), Cause.REASSIGNED, 40L),
                        tuple(null, "m1", Ranges.ALL.list(), Cause.FIRST_OWNER, 0L));
    }

    @Test
    void eachWayOfLosingALaneIsCountedByItsCause() {
        holdTheEntry(1);
        report(2, Ranges.ALL, null, Requests.NONE);
        now += REVOKE_MILLIS;
        report(2, Ranges.ALL, null, Requests.NONE);
        now += LEASE_MILLIS;
        dispatcher.onTick(now);
        assertThat(at(5).reason()).isEqualTo(Reason.NO_OWNER);
        report(3, Ranges.ALL, null, Requests.NONE);
        for (long member = 3; member < 33; member++) {
            dispatcher.onClosed(member, member, now);
            report(member + 1, Ranges.ALL, null, Requests.NONE);
        }

        assertThat(log.counts())
                .isEqualTo(Map.of(Cause.REVOKE_DEADLINE, 1L, Cause.LEASE_LOST, 1L, Cause.DISCONNECTED, 30L));
        assertThat(log.leaseLosses()).as("member 1 had nothing left to lose").isEqualTo(1);
        assertThat(log.totalMillis()).isEqualTo(REVOKE_MILLIS);
        assertThat(log.recent(id -> null, 0)).hasSize(HandoverLog.MAX_RECENT);
    }

    @Test
    void aGatedLaneNamesTheMemberThatWaitsForIt() {
        report(1, Ranges.NONE, null, new Requests(Ranges.NONE, Ranges.NONE, LOW, List.of(), List.of()));

        assertThat(at(5)).isEqualTo(new LaneState(0, 1, FIRST, Reason.GATE, null));
        assertThat(at(0x8000).reason()).isEqualTo(Reason.NO_OWNER);
    }

    @Test
    void aRetryIsALaneOneHashWide() {
        holdTheEntry(1);
        var retry = new Requests.Retry(notices.get(1L).runs().get(0).id(), new Attempt(5, FIRST, 3), 2_000);
        report(1, Ranges.ALL, FIRST, new Requests(Ranges.NONE, Ranges.NONE, Ranges.NONE, List.of(retry), List.of()));
        now += 500;

        assertThat(at(5)).isEqualTo(new LaneState(1, 0, FIRST, Reason.RETRY, new Snapshot.Retry(3, 1_500)));
        assertThat(List.of(at(4).reason(), at(6).reason())).containsOnly(Reason.FLOWING);
    }

    @Test
    void withoutADispatcherTheStoredWatermarksSayWhatIsLeft() {
        RingMap<Offset> stored = new RingMap<>(FIRST);
        stored.update(LOW, behind -> END);

        assertThat(LaneState.of(new Stored(FIRST, new Watermarks(1, stored.pieces()), Owners.NONE, 0), END, true))
                .extracting(
                        lane -> lane.value().watermark(), lane -> lane.value().reason())
                .containsExactly(tuple(END, Reason.DONE), tuple(FIRST, Reason.NO_OWNER));
    }

    private void holdTheEntry(long member) {
        report(member, Ranges.ALL, null, Requests.NONE);
        dispatcher.onOwnersStored(true, now);
        dispatcher.onRead(Reader.HEAD, List.of(new LogEntry<>(FIRST, HashRange.ALL, 1, 1, 1, "")), END, now);
    }

    /** Claims under the newest assignment. Unless {@code acked} is null, the member has been handed the entry. */
    private void report(long member, Ranges claims, Offset acked, Requests requests) {
        SegmentNotice last = notices.get(member);
        List<SegmentReport.Progress> progress = acked == null
                ? List.of()
                : List.of(new SegmentReport.Progress(last.runs().get(0).id(), Ranges.ALL, acked, END));
        Epoch epoch = new Epoch(0, 1, ++revision);
        long seen = last == null ? 0 : last.number();
        dispatcher.onReport(
                member,
                member,
                new SegmentReport(1, now, true, seen, epoch, claims, progress, requests, 1 << 20, false),
                now);
        while (storing) {
            storing = false;
            dispatcher.onWatermarksStored(true, now);
        }
    }

    private LaneState at(int hash) {
        return dispatcher.lanes(now).stream()
                .filter(lane -> lane.range().contains(hash))
                .findFirst()
                .orElseThrow()
                .value();
    }
}
