package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.broker.internal.Settings;
import io.entrybuckets.broker.internal.WindowBudget;
import io.entrybuckets.broker.internal.keyshared.StockLink;
import io.entrybuckets.broker.internal.lanes.Host;
import io.entrybuckets.broker.internal.lanes.LaneState;
import io.entrybuckets.broker.internal.lanes.Outlet.Room;
import io.entrybuckets.broker.internal.lanes.SegmentDispatcher;
import io.entrybuckets.broker.internal.lanes.Singles;
import io.entrybuckets.broker.internal.lanes.history.Cause;
import io.entrybuckets.broker.internal.lanes.log.Known;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.ReadKind;
import io.entrybuckets.broker.internal.lanes.log.SingleEntries;
import io.entrybuckets.broker.internal.lanes.stored.Stored;
import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.broker.internal.members.LeaseSettings;
import io.entrybuckets.broker.internal.members.Links;
import io.entrybuckets.broker.internal.members.Members;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.LentEntry;
import io.entrybuckets.broker.internal.pulsar.log.LogReader;
import io.entrybuckets.broker.internal.pulsar.log.LogView;
import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.pulsar.log.SingleReader;
import io.entrybuckets.broker.internal.pulsar.version.BrokerVersion;
import io.entrybuckets.broker.internal.pulsar.version.TransactionParticipant;
import io.entrybuckets.broker.internal.status.SliceProgress;
import io.entrybuckets.broker.internal.status.Snapshot;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.OpenBatch;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.Slicing;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.entry.SlicedBatch;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Notice;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.pulsar.broker.service.EntryBatchSizes;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connects a {@link SegmentDispatcher} and its two front ends to the broker: events go in, and effects are carried out. */
final class DispatchHost
        implements Host<ByteBuf>,
                SingleEntries,
                Links<MemberConsumer, ByteBuf>,
                LogReader.Listener,
                TransactionParticipant.Listener {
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
    private final SingleReader singleReader;
    private final PulsarAcks pulsarAcks;
    private final SegmentDispatcher<ByteBuf> lanes;
    private final Members<MemberConsumer, ByteBuf> members;

    /** Null until a stock consumer comes. */
    private @Nullable KeySharedHost stock;

    private final Settings settings;
    private final WindowBudget windowBudget;
    private final int leaseMillis;
    private final boolean servesKeyShared;

    /** The highest mark-delete point that the lanes know of. If the cursor's is higher, Pulsar has moved it. */
    private Offset knownFloor;

    private boolean sealed;

    DispatchHost(
            Settings settings,
            boolean servesKeyShared,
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
        this.servesKeyShared = servesKeyShared;
        this.settings = settings;
        this.windowBudget = windowBudget;
        observer = subscription.observer();

        head = subscription.newReader(ReadKind.HEAD, loop, this);
        catchUp = subscription.newReader(ReadKind.CATCH_UP, loop, this);
        transactions = BrokerVersion.RUNNING.transactions(segment, subscription.getName(), loop, this);
        windowShare = windowBudget.new Share();

        singleReader = new SingleReader(segment, subscription, loop);
        pulsarAcks = new PulsarAcks(subscription);
        Stored stored = store.load();
        knownFloor = stored.floor();
        lanes = new SegmentDispatcher<>(
                settings.dispatch().honouringDelays(servesKeyShared),
                stored,
                this,
                observer.handovers(),
                EventLoop.nowMillis());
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
        observer.onClosed(member.memberId(), member);
        members.onClosed(member, member.memberId(), EventLoop.nowMillis());
    }

    /** Passes on an event of the stock consumers. */
    void onStock(Consumer<KeySharedHost> event) {
        if (stock == null) {
            stock = new KeySharedHost(settings, windowBudget, subscription, dispatcher, lanes, loop);
        }
        event.accept(stock);
        onTick();
    }

    Optional<KeySharedHost> stock() {
        return Optional.ofNullable(stock);
    }

    /** Returns false if a key that is behind, or a stock consumer, no longer waits at the message. */
    boolean onSkip(Skip skip) {
        lookAtLog();
        long nowMillis = EventLoop.nowMillis();
        return switch (skip.kind()) {
            case BEHIND -> lanes.onSkipBehind(skip.key(), skip.message(), skip.after(), nowMillis);
            case PART -> lanes.onSkipPart(skip.message(), nowMillis);
            case LANE -> {
                lanes.onSkip(KeyProgress.hashOf(skip.key()), skip.message(), skip.after(), nowMillis);
                yield true;
            }
        };
    }

    /** Their waits count from now. */
    List<KeyProgress> keys() {
        return lanes.keysIn(Ranges.ALL, EventLoop.nowMillis());
    }

    void onTick() {
        lookAtLog();
        head.onTick();
        catchUp.onTick();
        stock().ifPresent(KeySharedHost::onTick);
        members.onTick(EventLoop.nowMillis());
    }

    void afterTask() {
        stock().ifPresent(KeySharedHost::afterTask);
        dispatcher.showDelayed(lanes.singles().delays.waiting());
    }

    long nextDeadlineMillis() {
        return Math.min(
                Math.min(members.nextDeadlineMillis(), stock == null ? Time.NEVER : stock.nextDeadlineMillis()),
                Math.min(head.nextDeadlineMillis(), catchUp.nextDeadlineMillis()));
    }

    List<RingMap.Piece<LaneState>> lanes() {
        return lanes.lanes(leaseMillis, EventLoop.nowMillis());
    }

    SliceProgress slices() {
        return servesKeyShared ? SliceProgress.of(lanes.singles()) : SliceProgress.NONE;
    }

    Snapshot.Holding holding() {
        Singles singles = lanes.singles();
        return new Snapshot.Holding(
                lanes.windowBytes() + stock().map(KeySharedHost::openBytes).orElse(0L),
                lanes.singlesBytes(),
                singles.parts.unacknowledged(),
                singles.delays.waiting());
    }

    @Override
    public void onHeadEntry(LogEntry<ByteBuf> entry, MessageMetadata metadata) {
        observer.onEntry(entry, metadata);
    }

    @Override
    public void onRead(ReadKind reader, List<LogEntry<ByteBuf>> entries, Offset to) {
        observer.onRead(reader, entries.size(), to);
        if (reader == ReadKind.HEAD && (stock == null || stock.isEmpty())) {
            subscription.showReadTo(to);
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
            stock().ifPresent(KeySharedHost::close);
            dispatcher.showDelayed(0);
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
    public SingleEntries singleEntries() {
        return this;
    }

    @Override
    public void fetch(List<Offset> entries) {
        singleReader.fetch(
                entries,
                found -> {
                    lookAtLog();
                    lanes.onFetched(found, EventLoop.nowMillis());
                },
                () -> {
                    lanes.onFetchFailed(EventLoop.nowMillis());
                    onTick();
                });
    }

    @Override
    public Stretch undeleted(Offset from, Offset to, int max) {
        return singleReader.undeleted(from, to, max);
    }

    @Override
    public boolean isDeleted(Offset entry) {
        return subscription.getCursor().isMessageDeleted(Offsets.entryOf(entry));
    }

    @Override
    public boolean isPartlyDeleted(Offset entry) {
        return pulsarAcks.isPartlyDeleted(entry);
    }

    @Override
    public @Nullable Known known(Offset entry, int size) {
        return pulsarAcks.known(entry, size);
    }

    @Override
    public void delete(List<Offset> entries) {
        store.delete(entries);
    }

    @Override
    public long entriesFrom(Offset offset) {
        return new LogView(ledger).entriesFrom(offset);
    }

    @Override
    public Room room(MemberConsumer member) {
        if (member.getAvailablePermits() > 0 && !member.isWritable()) {
            member.whenFlushed(dispatcher::wake);
            return Room.NONE;
        }
        return dispatcher.room(member);
    }

    /** An ordered stream cannot put one entry off, so a filter's RESCHEDULE counts as ACCEPT. */
    @Override
    public boolean admits(MemberConsumer member, LogEntry<ByteBuf> entry) {
        return dispatcher.hooks.filter(entry, entry.messages(), member) != StockLink.Verdict.REJECT;
    }

    @Override
    public void send(MemberConsumer member, long run, int firstCount, List<LogEntry<ByteBuf>> entries) {
        List<Entry> out = new ArrayList<>(entries.size());
        EntryBatchSizes sizes = EntryBatchSizes.get(entries.size());
        int[] counts = new int[entries.size()];
        int messages = 0;
        long bytes = 0;
        for (LogEntry<ByteBuf> entry : entries) {
            Entry shared = LentEntry.of(entry);
            dispatcher.hooks.beforeSend(shared, null, member);
            counts[out.size()] = out.isEmpty() ? firstCount : SegmentNotice.nextCount(counts[out.size() - 1]);
            sizes.setBatchSize(out.size(), entry.messages());
            out.add(shared);
            messages += entry.messages();
            bytes += shared.getLength();
        }
        member.sent().add(messages, EventLoop.nowMillis());
        dispatcher.chargeRateLimits(entries.size(), messages, bytes);
        // The run travels as the consumer epoch, and the counter as the redelivery count.
        member.sendMessages(out, sizes, null, messages, bytes, 0, new RedeliveryCounts(counts), run);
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
    public @Nullable Slicing slice(LogEntry<ByteBuf> batch) {
        return slicingOf(batch);
    }

    static @Nullable Slicing slicingOf(LogEntry<ByteBuf> batch) {
        OpenBatch open = SlicedBatch.open(batch.data(), batch.stamp(), Integer.MAX_VALUE);
        return open == null ? null : open.slicing();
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
