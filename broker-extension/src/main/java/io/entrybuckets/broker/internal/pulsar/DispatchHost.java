package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.broker.internal.WindowBudget;
import io.entrybuckets.broker.internal.lanes.Host;
import io.entrybuckets.broker.internal.lanes.LaneState;
import io.entrybuckets.broker.internal.lanes.LogEntry;
import io.entrybuckets.broker.internal.lanes.Owners;
import io.entrybuckets.broker.internal.lanes.Reader;
import io.entrybuckets.broker.internal.lanes.SegmentDispatcher;
import io.entrybuckets.broker.internal.lanes.Stored;
import io.entrybuckets.broker.internal.lanes.Watermarks;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Notice;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import io.entrybuckets.proto.internal.wire.TransactionId;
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

/** Connects a {@link SegmentDispatcher} to the broker: it feeds it events, and carries out its effects. */
final class DispatchHost implements Host<MemberConsumer, ByteBuf>, LogReader.Listener, TransactionParticipant.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(DispatchHost.class);

    private final SegmentTopic topic;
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
    private final SegmentDispatcher<MemberConsumer, ByteBuf> lanes;

    /** The highest mark-delete point that the lanes know of. If the cursor's is higher, Pulsar has moved it. */
    private Offset knownFloor;

    private boolean sealed;

    DispatchHost(
            SegmentTopic topic,
            SegmentSubscription subscription,
            BucketDispatcher dispatcher,
            EventLoop loop,
            CursorStore store) {
        this.topic = topic;
        this.ledger = topic.getManagedLedger();
        this.subscription = subscription;
        this.dispatcher = dispatcher;
        this.loop = loop;
        this.store = store;
        observer = subscription.observer();
        Plugin plugin = topic.plugin();
        head = new LogReader(Reader.HEAD, topic, subscription, loop, this);
        catchUp = new LogReader(Reader.CATCH_UP, topic, subscription, loop, this);
        transactions = BrokerVersion.RUNNING.transactions(topic, subscription.getName(), loop, this);
        windowShare = plugin.windowBudget().new Share();
        othersIntercept = !Set.of(EntryBucketsHandler.NAME)
                .containsAll(plugin.pulsar().getConfig().getBrokerInterceptors());
        Stored stored = store.load();
        knownFloor = stored.floor();
        lanes = new SegmentDispatcher<>(
                plugin.settings().dispatch(),
                stored,
                this,
                observer.handovers(),
                subscription.occupancy(),
                EventLoop.nowMillis());
    }

    // ---- Events

    void onReport(MemberConsumer member, SegmentReport report) {
        observer.onReport(member, report);
        lanes.onReport(member, member.memberId(), member.instance(), report, EventLoop.nowMillis());
        lookAtLog();
    }

    void onClosed(MemberConsumer member) {
        observer.onClosed(member);
        lanes.onClosed(member, member.memberId(), EventLoop.nowMillis());
    }

    void onSkip(int hash, Offset after) {
        lookAtLog();
        lanes.onSkip(hash, after, EventLoop.nowMillis());
    }

    void onTick() {
        lookAtLog();
        lanes.onTick(EventLoop.nowMillis());
    }

    long nextDeadlineMillis() {
        return lanes.nextDeadlineMillis();
    }

    List<RingMap.Piece<LaneState>> lanes() {
        return lanes.lanes(EventLoop.nowMillis());
    }

    long windowBytes() {
        return lanes.windowBytes();
    }

    @Override
    public void onHeadEntry(LogEntry<ByteBuf> entry, MessageMetadata metadata) {
        observer.onEntry(entry, metadata);
    }

    @Override
    public void onRead(Reader reader, List<LogEntry<ByteBuf>> entries, Offset to) {
        observer.onRead(reader, entries.size(), to);
        if (reader == Reader.HEAD) {
            // Nothing reads through the durable cursor, but the cache and the stats go by its read position.
            subscription.getCursor().seek(ledger.getNextValidPosition(Offsets.lastBefore(to)));
        }
        lookAtLog();
        lanes.onRead(reader, entries, to, EventLoop.nowMillis());
    }

    @Override
    public void onReadFailed(Reader reader) {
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
        if (!sealed && topic.isSealed()) {
            sealed = true;
            head.onSealed();
            lanes.onSealed(EventLoop.nowMillis());
        }
    }

    void close() {
        try {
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
    public Transactions<MemberConsumer> transactions() {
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
    public void read(Reader reader, Offset from, @Nullable Offset limit) {
        observer.onReading(reader, from);
        (reader == Reader.HEAD ? head : catchUp).read(from, limit);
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
    public void store(Owners owners) {
        observer.onOwners(owners);
        store.write(owners)
                .thenAccept(success -> loop.execute(() -> lanes.onOwnersStored(success, EventLoop.nowMillis())));
    }

    @Override
    public void evicted(long memberId, Ranges ranges, String why) {
        LOG.info("[{}] Member {} loses {}: {}", dispatcher.getName(), Identity.label(memberId), ranges, why);
    }
}
