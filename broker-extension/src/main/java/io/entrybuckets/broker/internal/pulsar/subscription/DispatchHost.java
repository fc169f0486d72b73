package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.broker.internal.Settings;
import io.entrybuckets.broker.internal.WindowBudget;
import io.entrybuckets.broker.internal.lanes.Host;
import io.entrybuckets.broker.internal.lanes.LaneState;
import io.entrybuckets.broker.internal.lanes.LogEntry;
import io.entrybuckets.broker.internal.lanes.Outlet.Room;
import io.entrybuckets.broker.internal.lanes.ReadKind;
import io.entrybuckets.broker.internal.lanes.SegmentDispatcher;
import io.entrybuckets.broker.internal.lanes.history.Cause;
import io.entrybuckets.broker.internal.lanes.stored.Stored;
import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.broker.internal.members.LeaseSettings;
import io.entrybuckets.broker.internal.members.Links;
import io.entrybuckets.broker.internal.members.Members;
import io.entrybuckets.broker.internal.pulsar.Plugin;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.LogReader;
import io.entrybuckets.broker.internal.pulsar.log.LogView;
import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.pulsar.version.BrokerVersion;
import io.entrybuckets.broker.internal.pulsar.version.TransactionParticipant;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Notice;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.pulsar.broker.intercept.BrokerInterceptor;
import org.apache.pulsar.broker.service.EntryBatchSizes;
import org.apache.pulsar.broker.service.plugin.EntryFilter;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connects a {@link SegmentDispatcher} and its {@link Members} to the broker: events go in, and effects are carried out. */
final class DispatchHost
        implements Host<ByteBuf>, Links<MemberConsumer, ByteBuf>, LogReader.Listener, TransactionParticipant.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(DispatchHost.class);

    private final Segment segment;
    private final ManagedLedger ledger;
    private final SegmentSubscription subscription;
    private final BucketDispatcher dispatcher;
    private final EventLoop loop;
    private final CursorStore store;
    private final Observer observer;
    private final LogReader head;
    private final LogReader catchUp;
    private final TransactionParticipant transactions;
    private final WindowBudget.Share windowShare;
    private final boolean othersIntercept;
    private final SegmentDispatcher<ByteBuf> lanes;
    private final Members<MemberConsumer, ByteBuf> members;
    private final int leaseMillis;

    /** The highest mark-delete point that the lanes know of. If the cursor's is higher, Pulsar has moved it. */
    private Offset knownFloor;

    private boolean sealed;

    DispatchHost(
            Settings settings,
            WindowBudget windowBudget,
            SegmentSubscription subscription,
            BucketDispatcher dispatcher,
            EventLoop loop,
            CursorStore store) {
        this.segment = subscription.segment();
        this.ledger = segment.ledger();
        this.subscription = subscription;
        this.dispatcher = dispatcher;
        this.loop = loop;
        this.store = store;
        observer = subscription.observer();

        head = subscription.newReader(ReadKind.HEAD, loop, this);
        catchUp = subscription.newReader(ReadKind.CATCH_UP, loop, this);
        transactions = BrokerVersion.RUNNING.transactions(segment, subscription.getName(), loop, this);
        windowShare = windowBudget.new Share();

        othersIntercept =
                !Set.of(Plugin.NAME).containsAll(segment.pulsar().getConfig().getBrokerInterceptors());
        Stored stored = store.load();
        knownFloor = stored.floor();
        lanes = new SegmentDispatcher<>(settings.dispatch(), stored, this, observer.handovers(), EventLoop.nowMillis());
        LeaseSettings leases = settings.leases();
        leaseMillis = leases.leaseMillis();
        members = new Members<>(leases, lanes, stored.owners(), this, subscription.occupancy(), EventLoop.nowMillis());
    }

    // ---- Events

    void onReport(MemberConsumer member, SegmentReport report) {
        observer.onReport(member, report);
        members.onReport(member, member.memberId(), member.instance(), report, EventLoop.nowMillis());
        lookAtLog();
    }

    void onClosed(MemberConsumer member) {
        observer.onClosed(member);
        members.onClosed(member, member.memberId(), EventLoop.nowMillis());
    }

    /** Returns false if a key that is behind no longer waits at the message. */
    boolean onSkip(Skip skip) {
        lookAtLog();
        if (skip.behind()) {
            return lanes.onSkipBehind(skip.key(), skip.message(), skip.after(), EventLoop.nowMillis());
        }
        lanes.onSkip(KeyProgress.hashOf(skip.key()), skip.after(), EventLoop.nowMillis());
        return true;
    }

    /** Their waits count from now. */
    List<KeyProgress> keys() {
        return lanes.keysIn(Ranges.ALL, EventLoop.nowMillis());
    }

    void onTick() {
        lookAtLog();
        members.onTick(EventLoop.nowMillis());
    }

    long nextDeadlineMillis() {
        return members.nextDeadlineMillis();
    }

    List<RingMap.Piece<LaneState>> lanes() {
        return lanes.lanes(leaseMillis, EventLoop.nowMillis());
    }

    long windowBytes() {
        return lanes.windowBytes();
    }

    @Override
    public void onHeadEntry(LogEntry<ByteBuf> entry, MessageMetadata metadata) {
        observer.onEntry(entry, metadata);
    }

    @Override
    public void onRead(ReadKind reader, List<LogEntry<ByteBuf>> entries, Offset to) {
        observer.onRead(reader, entries.size(), to);
        if (reader == ReadKind.HEAD) {
            // Nothing reads through the durable cursor, but the cache and the stats go by its read position.
            subscription.getCursor().seek(Offsets.firstFrom(ledger, to));
        }
        lookAtLog();
        lanes.onRead(reader, entries, to, EventLoop.nowMillis());
    }

    @Override
    public void onReadFailed(ReadKind reader) {
        lanes.onReadFailed(reader, EventLoop.nowMillis());
    }

    @Override
    public void onEnlisted(TransactionId id) {
        lanes.onEnlisted(id, EventLoop.nowMillis());
    }

    @Override
    public void onEnded(TransactionId id, boolean committed) {
        lanes.onTransactionEnded(id, committed, EventLoop.nowMillis());
    }

    private void lookAtLog() {
        Offset floor = store.floor();
        if (knownFloor.isBefore(floor)) {
            knownFloor = floor;
            lanes.onFloorMoved(floor, EventLoop.nowMillis());
        }
        if (!sealed && segment.isSealed()) {
            sealed = true;
            head.onSealed();
            lanes.onSealed(EventLoop.nowMillis());
        }
    }

    void close() {
        try {
            members.close(EventLoop.nowMillis());
            lanes.close(EventLoop.nowMillis());
        } finally {
            windowShare.limitBytes(0);
            transactions.close();
            head.close();
            catchUp.close();
            subscription.getCursor().rewind();
        }
    }

    // ---- Effects

    @Override
    public Offset logEnd() {
        return Offsets.after(ledger.getLastConfirmedEntry());
    }

    @Override
    public Transactions transactions() {
        return transactions;
    }

    @Override
    public long entriesFrom(Offset offset) {
        return new LogView(ledger).entriesFrom(offset);
    }

    @Override
    public Room room(MemberConsumer member) {
        return dispatcher.room(member);
    }

    /** An ordered stream cannot put one entry off, so a filter's RESCHEDULE counts as ACCEPT. */
    @Override
    public boolean admits(MemberConsumer member, LogEntry<ByteBuf> entry) {
        if (!dispatcher.hasEntryFilters()) {
            return true;
        }
        Entry shared = LogReader.share(entry);
        try {
            return dispatcher.runFiltersForEntry(shared, LogReader.metadataOf(shared), member)
                    != EntryFilter.FilterResult.REJECT;
        } finally {
            shared.release();
        }
    }

    @Override
    public void send(MemberConsumer member, long run, int firstCount, List<LogEntry<ByteBuf>> entries) {
        List<Entry> out = new ArrayList<>(entries.size());
        EntryBatchSizes sizes = EntryBatchSizes.get(entries.size());
        BrokerInterceptor interceptor = othersIntercept ? subscription.interceptor() : null;
        int messages = 0;
        long bytes = 0;
        for (LogEntry<ByteBuf> entry : entries) {
            Entry shared = LogReader.share(entry);
            if (interceptor != null) {
                interceptor.beforeSendMessage(subscription, shared, null, LogReader.metadataOf(shared), member);
            }
            sizes.setBatchSize(out.size(), entry.messages());
            out.add(shared);
            messages += entry.messages();
            bytes += shared.getLength();
        }
        member.sent().add(messages, EventLoop.nowMillis());
        dispatcher.chargeRateLimits(entries.size(), messages, bytes);
        // The run travels as the consumer epoch, and the counter as the redelivery count.
        member.sendMessages(out, sizes, null, messages, bytes, 0, new EntryCounter(firstCount), run);
    }

    @Override
    public void tell(MemberConsumer member, Notice notice) {
        member.tell(notice);
    }

    @Override
    public void refuse(MemberConsumer member, String reason) {
        member.refuse(new Refusal(reason));
    }

    @Override
    public void enlist(MemberConsumer member, TransactionId id) {
        transactions.enlist(member.cnx(), id);
    }

    @Override
    public void read(ReadKind reader, Offset from, @Nullable Offset limit) {
        observer.onReading(reader, from);
        (reader == ReadKind.HEAD ? head : catchUp).read(from, limit);
    }

    @Override
    public void release(ByteBuf entry) {
        entry.release();
    }

    @Override
    public long windowLimitBytes(long usedBytes) {
        return windowShare.limitBytes(usedBytes);
    }

    @Override
    public void store(Watermarks watermarks) {
        knownFloor = knownFloor.max(watermarks.floor().entryStart());
        observer.onFloor(knownFloor);
        store.write(watermarks)
                .thenAccept(success -> loop.execute(() -> lanes.onWatermarksStored(success, EventLoop.nowMillis())));
    }

    @Override
    public void store(StoredOwners owners) {
        observer.onOwners(owners);
        store.write(owners)
                .thenAccept(success -> loop.execute(() -> lanes.onOwnersStored(success, EventLoop.nowMillis())));
    }

    @Override
    public void evicted(long memberId, Ranges ranges, Cause cause) {
        String why = switch (cause) {
            case REVOKE_DEADLINE -> "it did not acknowledge within the revoke deadline";
            case LEASE_LOST -> "its lease ran out";
            default -> "it is gone";
        };
        LOG.info("[{}] Member {} loses {}: {}", dispatcher.getName(), Identity.label(memberId), ranges, why);
    }
}
