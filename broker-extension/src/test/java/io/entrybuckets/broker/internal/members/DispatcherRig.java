package io.entrybuckets.broker.internal.members;

import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.Mockito.RETURNS_MOCKS;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.entrybuckets.broker.internal.lanes.DispatchSettings;
import io.entrybuckets.broker.internal.lanes.Host;
import io.entrybuckets.broker.internal.lanes.LaneState;
import io.entrybuckets.broker.internal.lanes.Outlet.Room;
import io.entrybuckets.broker.internal.lanes.SegmentDispatcher;
import io.entrybuckets.broker.internal.lanes.history.HandoverLog;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.ReadKind;
import io.entrybuckets.broker.internal.lanes.stored.Stored;
import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.wire.Requests;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.BeforeEach;

/** A real dispatcher on a log of one entry. Members are their own links. */
abstract class DispatcherRig {
    static final int LEASE_MILLIS = 5_000;
    static final int REVOKE_MILLIS = 3_000;
    static final Offset FIRST = Offset.before(1, 0);
    static final Offset END = Offset.after(1, 0);
    static final Ranges LOW = Ranges.of(0, 0x7fff);
    static final Ranges HIGH = Ranges.of(0x8000, 0xffff);
    static final DispatchSettings SETTINGS = new DispatchSettings(LEASE_MILLIS, REVOKE_MILLIS, 1_000);
    static final LeaseSettings LEASES = new LeaseSettings(LEASE_MILLIS, 0);

    @SuppressWarnings("unchecked")
    final Host<String> host = mock(Host.class, RETURNS_MOCKS);

    @SuppressWarnings("unchecked")
    final Links<Long, String> links = mock(Links.class);

    final HandoverLog log = new HandoverLog();
    final Occupancy occupancy = new Occupancy(LEASES, 0);
    final Map<Long, SegmentNotice> notices = new HashMap<>();
    SegmentDispatcher<String> dispatcher;
    Members<Long, String> members;
    long now;
    long revision;
    long session = 1;

    /** The process behind the reports, if it is not the first with its member id. */
    long restarts;

    /** Whether another broker has taken the segment, so that writes fail. */
    boolean fenced;

    private StoredOwners owners = StoredOwners.NONE;
    private boolean storing;

    @BeforeEach
    void start() {
        when(host.logEnd()).thenReturn(END);
        when(links.room(any())).thenReturn(new Room(100, 1 << 20));
        when(links.admits(any(), any())).thenReturn(true);
        when(host.windowLimitBytes(anyLong())).thenReturn(1L << 20);
        doAnswer(call -> notices.put(call.getArgument(0), call.getArgument(1)))
                .when(links)
                .tell(any(), any());
        doAnswer(call -> storing = true).when(host).store(any(Watermarks.class));
        doAnswer(call -> owners = call.getArgument(0)).when(host).store(any(StoredOwners.class));
        activate();
    }

    /** Starts a dispatcher from the owners that were stored last. */
    void activate() {
        dispatcher = new SegmentDispatcher<>(SETTINGS, new Stored(FIRST, null, owners, 0), host, log, now);
        members = new Members<>(LEASES, dispatcher, owners, links, occupancy, now);
    }

    void holdTheEntry(long member) {
        report(member, Ranges.ALL, null, Requests.NONE);
        dispatcher.onOwnersStored(true, now);
        dispatcher.onRead(ReadKind.HEAD, List.of(new LogEntry<>(FIRST, HashRange.ALL, 1, 1, 1, "")), END, now);
    }

    /** Claims under the newest assignment. Unless {@code acked} is null, the member has been handed the entry. */
    void report(long member, Ranges claims, Offset acked, Requests requests) {
        SegmentNotice last = notices.get(member);
        List<Progress> progress = acked == null
                ? List.of()
                : List.of(new Progress(last.runs().get(0).id(), Ranges.ALL, Mark.at(acked), Mark.at(END)));
        Epoch epoch = new Epoch(0, 1, ++revision);
        long seen = last == null ? 0 : last.number();
        members.onReport(
                member,
                member,
                member + 100 * restarts,
                new SegmentReport(
                        session,
                        now,
                        !requests.rest(),
                        seen,
                        epoch,
                        claims,
                        progress,
                        requests,
                        1 << 20,
                        false,
                        OptionalLong.empty(),
                        null),
                now);
        endWrites();
    }

    void endWrites() {
        while (storing) {
            storing = false;
            dispatcher.onWatermarksStored(!fenced, now);
        }
    }

    LaneState at(int hash) {
        return dispatcher.lanes(LEASE_MILLIS, now).stream()
                .filter(lane -> lane.range().contains(hash))
                .findFirst()
                .orElseThrow()
                .value();
    }
}
