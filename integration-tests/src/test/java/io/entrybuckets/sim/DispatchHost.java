package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.lanes.Host;
import io.entrybuckets.broker.internal.lanes.Outlet.Room;
import io.entrybuckets.broker.internal.lanes.SegmentDispatcher;
import io.entrybuckets.broker.internal.lanes.history.Cause;
import io.entrybuckets.broker.internal.lanes.history.HandoverLog;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.ReadKind;
import io.entrybuckets.broker.internal.lanes.log.SingleEntries;
import io.entrybuckets.broker.internal.lanes.stored.Stored;
import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.broker.internal.members.Links;
import io.entrybuckets.broker.internal.members.Members;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.OpenBatch;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Slicing;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.wire.Notice;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.List;
import java.util.function.Predicate;

/** Runs the real dispatcher, and checks what it stores. */
final class DispatchHost implements Host<LogReader.Loan>, Links<Connection, LogReader.Loan> {
    static final long WALL_CLOCK_MILLIS = 1_800_000_000_000L;

    private final World world;
    private final Activation activation;
    private final LoadedSegment loaded;
    private final LogReader reader;
    private final SegmentDispatcher<LogReader.Loan> lanes;
    private final Members<Connection, LogReader.Loan> members;
    private final TxnHost transactions;
    final KeySharedHost stock;
    private Offset knownFloor;
    private boolean sealed;

    DispatchHost(World world, Activation activation) {
        this.world = world;
        this.activation = activation;
        loaded = activation.loaded;
        reader = new LogReader(world, activation, this);
        transactions = new TxnHost(world, activation, this::lanes);
        Cursor cursor = loaded.cursor.read();
        world.trace(() -> loaded + " dispatches from " + cursor);
        knownFloor = cursor.floor();
        // Unless messages go by them, brokers' wall clocks disagree by as much as their monotonic ones.
        long wallClockMillis =
                WALL_CLOCK_MILLIS + (world.scenario.servesKeyShared() ? world.scheduler.nowMillis() : now());
        Stored stored =
                new Stored(knownFloor, cursor.watermarks(), world.sabotage.rewrite(cursor.owners()), wallClockMillis);
        lanes = new SegmentDispatcher<>(world.scenario.dispatch(), stored, this, new HandoverLog(), now());
        members = new Members<>(world.scenario.leases(), lanes, stored.owners(), this, loaded.occupancy, now());
        stock = new KeySharedHost(world, lanes);
    }

    // ---- Events

    void onReport(Connection from, SegmentReport report) {
        world.lastReportAtMillis = world.scheduler.nowMillis();
        members.onReport(from, from.memberId(), from.memberId(), report, now());
        lookAtLog();
    }

    void onClosed(Connection connection) {
        members.onClosed(connection, connection.memberId(), now());
    }

    void onTick() {
        lookAtLog();
        stock.consumers.onTick(now());
        members.onTick(now());
    }

    /** As an operator's skip does, this goes by the watermark, whatever an application has acknowledged unheard. */
    void skipFirstOf(int hash) {
        Offset ofLane = lanes.lanes(0, now()).stream()
                .filter(lane -> lane.range().contains(hash))
                .findAny()
                .orElseThrow()
                .value()
                .watermark();
        KeyProgress behind = lanes.keysIn(Ranges.of(hash, hash), now()).stream()
                .filter(key -> key.waitsAtItsFirst(ofLane))
                .findFirst()
                .orElse(null);
        Offset watermark = behind != null ? behind.furthest() : ofLane;
        for (Entry entry : loaded.segment.entries) {
            List<Message> messages = entry.chunk() == null
                    ? entry.messages()
                    : List.of(entry.chunk().whole());
            for (int i = 0; i < messages.size(); i++) {
                Message message = messages.get(i);
                Offset position =
                        new Offset(entry.start().ledger(), entry.start().entry(), i);
                if ((behind == null ? message.key.routedHash() == hash : message.key.fullHash() == behind.key())
                        && !position.isBefore(watermark)) {
                    world.trace(() -> "SKIP of " + message);
                    Offset after = i + 1 < messages.size() ? messages.get(i + 1).offset : entry.end();
                    message.skip();
                    if (behind == null) {
                        lanes.onSkip(hash, position, after, now());
                    } else {
                        lanes.onSkipBehind(behind.key(), position, after, now());
                    }
                    return;
                }
            }
        }
    }

    void onLogChanged() {
        reader.onLogChanged();
        lookAtLog();
    }

    void onRead(ReadKind which, List<LogEntry<LogReader.Loan>> entries, Offset to) {
        world.trace(() -> loaded + " " + which + " has read " + entries.size() + " entries, up to " + to);
        lookAtLog();
        lanes.onRead(which, entries, to, now());
    }

    void onReadFailed(ReadKind which) {
        world.trace(() -> loaded + " " + which + " fails to read");
        lanes.onReadFailed(which, now());
    }

    void onFetched(List<LogEntry<LogReader.Loan>> found) {
        lookAtLog();
        lanes.onFetched(found, now());
    }

    void onFetchFailed() {
        lanes.onFetchFailed(now());
        onTick();
    }

    long nextDeadlineMillis() {
        return Math.min(members.nextDeadlineMillis(), stock.consumers.nextDeadlineMillis());
    }

    void close() {
        members.close(now());
        lanes.close(now());
        reader.checkAllReleased();
    }

    private void lookAtLog() {
        Offset floor = loaded.cursor.read().floor();
        if (knownFloor.isBefore(floor)) {
            knownFloor = floor;
            lanes.onFloorMoved(floor, now());
        }
        if (!sealed && loaded.sealed) {
            sealed = true;
            lanes.onSealed(now());
        }
    }

    private SegmentDispatcher<?> lanes() {
        return lanes;
    }

    private long now() {
        return activation.nowMillis();
    }

    // ---- Effects

    @Override
    public Transactions transactions() {
        return transactions;
    }

    @Override
    public SingleEntries singleEntries() {
        return reader;
    }

    @Override
    public long entriesFrom(Offset offset) {
        return loaded.segment.entries.stream()
                .filter(entry -> offset.isBefore(entry.end()))
                .count();
    }

    @Override
    public Offset logEnd() {
        return loaded.end.max(knownFloor);
    }

    @Override
    public Room room(Connection connection) {
        return connection.room();
    }

    @Override
    public boolean admits(Connection connection, LogEntry<LogReader.Loan> entry) {
        return true;
    }

    @Override
    public void send(Connection connection, long run, int firstCount, List<LogEntry<LogReader.Loan>> entries) {
        int count = firstCount;
        for (LogEntry<LogReader.Loan> entry : entries) {
            connection.send(run, count, new SentEntry(entry.data().entry(), activation.era, world.entriesSent++));
            count = SegmentNotice.nextCount(count);
        }
    }

    @Override
    public void tell(Connection connection, Notice notice) {
        connection.tell(notice);
    }

    @Override
    public void refuse(Connection connection, String reason) {
        throw new Violation(Violation.Promise.LIVENESS, connection + " was refused: " + reason);
    }

    @Override
    public void enlist(Connection connection, TransactionId id) {
        transactions.enlist(id);
    }

    @Override
    public void read(ReadKind which, Offset from, Offset limit) {
        reader.read(which, from, limit);
    }

    @Override
    public void release(LogReader.Loan loan) {
        reader.release(loan);
    }

    @Override
    public Slicing slice(LogEntry<LogReader.Loan> batch) {
        OpenBatch open = stock.open(batch);
        return open == null ? null : open.slicing();
    }

    @Override
    public long windowLimitBytes(long usedBytes) {
        return world.scenario.windowBytes();
    }

    @Override
    public void store(Watermarks watermarks) {
        world.trace(
                () -> loaded + " stores " + watermarks + " " + watermarks.keys().at(0));
        if (activation.era == world.era) {
            loaded.segment.checkAcknowledged(watermarks);
        }
        knownFloor = knownFloor.max(watermarks.floor().entryStart());
        if (world.stormy && world.scenario.listens() && sealed && world.dice.percent(25)) {
            // Pulsar's check for segments to prune may fall just after one has drained.
            world.scheduler.after(world.storageMillis() + 1, world.topic::prune);
        }
        activation.writeWatermarks(watermarks, success -> lanes.onWatermarksStored(success, now()));
    }

    @Override
    public void store(StoredOwners owners) {
        world.trace(() -> loaded + " stores " + owners);
        activation.writeProperty(cursor -> cursor.with(owners), success -> lanes.onOwnersStored(success, now()));
    }

    @Override
    public void evicted(long memberId, Ranges ranges, Cause why) {
        world.trace(() -> loaded + " EVICTS m" + memberId + " from " + ranges + ": " + why);
        Predicate<Message> lost =
                message -> message.segment.equals(loaded.segment) && ranges.contains(message.key.routedHash());
        for (Member member : world.members) {
            // A graceful schedule knows no excuse, and a deposed broker has no say over what its successor has sent.
            if (member.id == memberId && !world.scenario.graceful()) {
                member.application.excuse(lost);
                if (!loaded.isFenced()) {
                    member.application.forbidPrefetched(lost, why);
                }
            }
        }
    }
}
