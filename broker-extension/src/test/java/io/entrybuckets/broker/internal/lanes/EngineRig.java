package io.entrybuckets.broker.internal.lanes;

import static org.mockito.Mockito.mock;

import io.entrybuckets.broker.internal.lanes.Outlet.Room;
import io.entrybuckets.broker.internal.lanes.history.Cause;
import io.entrybuckets.broker.internal.lanes.history.HandoverLog;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.ReadKind;
import io.entrybuckets.broker.internal.lanes.log.SingleEntries;
import io.entrybuckets.broker.internal.lanes.stored.Stored;
import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Slicing;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.progress.Sweep;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A real dispatcher with the simplest of front ends. Reads and writes end only when a test says so. */
abstract class EngineRig implements Host<String> {
    static final int PROOF_MILLIS = 6_000;
    static final int REVOKE_MILLIS = 3_000;
    static final int INTERVAL_MILLIS = 1_000;
    static final int ENTRY_BYTES = 10_000;
    static final DispatchSettings SETTINGS = new DispatchSettings(PROOF_MILLIS, REVOKE_MILLIS, INTERVAL_MILLIS);
    static final Ranges LOW = Ranges.of(0, 0x7fff);
    static final Ranges HIGH = Ranges.of(0x8000, 0xffff);

    /** The stamp of each entry. */
    final List<HashRange> log = new ArrayList<>();

    final Map<ReadKind, Offset> reading = new EnumMap<>(ReadKind.class);
    final List<Watermarks> watermarkWrites = new ArrayList<>();
    final List<StoredOwners> ownerWrites = new ArrayList<>();
    final List<Cause> evictions = new ArrayList<>();
    SegmentDispatcher<String> dispatcher = load(SETTINGS, null);

    long now;
    int entriesPerRead = 1;
    long windowLimit = Long.MAX_VALUE;
    int entriesRead;
    int entriesReleased;
    boolean storingOwners;
    boolean storingWatermarks;
    private long revision;

    final class Consumer implements Outlet<String> {
        final long id;
        final List<Long> got = new ArrayList<>();
        Room room = new Room(1_000, Long.MAX_VALUE);
        long lastRun;
        boolean followsKeys = true;
        Offset swept;

        Consumer(long id, Ranges claims) {
            this.id = id;
            dispatcher.join(id, this, now);
            dispatcher.hold(id, Holds.NONE);
            claim(claims);
        }

        void claim(Ranges ranges) {
            dispatcher.claim(id, new Epoch(0, 1, ++revision), ranges);
            dispatcher.advance(now);
        }

        /** Acknowledges the entries before that one. */
        void acknowledge(Ranges ranges, int entry) {
            dispatcher.acknowledge(
                    id, List.of(new Progress(lastRun, ranges, Mark.at(at(entry)), Mark.at(at(entry)))), now);
            dispatcher.advance(now);
        }

        /** Says that its application was handed the entries before that one. */
        void settle(int entry) {
            dispatcher.settle(id, List.of(new Progress(lastRun, Ranges.ALL, Mark.at(at(0)), Mark.at(at(entry)))));
            dispatcher.advance(now);
        }

        /** Lists keys, and acknowledges the entries before that one. */
        void list(int entry, KeyProgress... keys) {
            dispatcher.listKeys(
                    id, List.of(new Progress(lastRun, Ranges.ALL, Mark.START, Mark.START)), false, List.of(keys), now);
            acknowledge(Ranges.ALL, entry);
        }

        Ranges held() {
            return dispatcher.heldBy(id);
        }

        @Override
        public void onChanged() {}

        @Override
        public void onStopped() {}

        @Override
        public boolean followsKeys() {
            return followsKeys;
        }

        @Override
        public Room roomForSweep() {
            return new Room(1_000, Long.MAX_VALUE);
        }

        @Override
        public void onSwept(Offset point) {
            swept = point;
        }

        @Override
        public void beginTurn(long nowMillis) {}

        @Override
        public Room room() {
            return room;
        }

        @Override
        public boolean admits(LogEntry<String> entry) {
            return true;
        }

        @Override
        public void omit(Offset entry, BitSet indexes) {
            throw new AssertionError("No stock consumer has been here");
        }

        @Override
        public void send(long run, List<LogEntry<String>> entries) {
            lastRun = run == Sweep.RUN ? lastRun : run;
            entries.forEach(entry -> got.add(entry.start().entry()));
        }
    }

    static Offset at(int entry) {
        return Offset.before(1, entry);
    }

    final SegmentDispatcher<String> load(DispatchSettings settings, Watermarks watermarks) {
        return new SegmentDispatcher<>(
                settings, new Stored(at(0), watermarks, StoredOwners.NONE, now), this, new HandoverLog(), now);
    }

    LogEntry<String> entry(int number) {
        return new LogEntry<>(at(number), log.get(number), 1, 1, ENTRY_BYTES, "");
    }

    void publish(Ranges... stamps) {
        Stream.of(stamps).forEach(stamp -> log.add(stamp.list().get(0)));
        dispatcher.advance(now);
    }

    void pass(long millis) {
        now += millis;
        dispatcher.advance(now);
    }

    void endOwnersWrite(boolean success) {
        storingOwners = false;
        dispatcher.onOwnersStored(success, now);
    }

    void endWatermarksWrite(boolean success) {
        storingWatermarks = false;
        dispatcher.onWatermarksStored(success, now);
    }

    /** Ends a read, if the log has an entry for it. */
    boolean endRead(ReadKind kind) {
        Offset from = reading.get(kind);
        if (from == null || from.entry() >= log.size()) {
            return false;
        }
        reading.remove(kind);
        int first = (int) from.entry();
        int end = Math.min(first + entriesPerRead, log.size());
        entriesRead += end - first;
        dispatcher.onRead(
                kind, IntStream.range(first, end).mapToObj(this::entry).toList(), at(end), now);
        return true;
    }

    /** Lets storage answer until nothing is in flight. */
    void runStorage() {
        do {
            while (storingOwners) {
                endOwnersWrite(true);
            }
            while (storingWatermarks) {
                endWatermarksWrite(true);
            }
        } while (endRead(ReadKind.HEAD) || endRead(ReadKind.CATCH_UP) || storingOwners);
    }

    @Override
    public Transactions transactions() {
        return mock(Transactions.class);
    }

    @Override
    public SingleEntries singleEntries() {
        return mock(SingleEntries.class);
    }

    @Override
    public long entriesFrom(Offset offset) {
        return log.size() - offset.entry();
    }

    @Override
    public Offset logEnd() {
        return at(log.size());
    }

    @Override
    public void read(ReadKind kind, Offset from, Offset limit) {
        reading.put(kind, from);
    }

    @Override
    public void release(String entry) {
        entriesReleased++;
    }

    @Override
    public Slicing slice(LogEntry<String> batch) {
        throw new AssertionError("No stock consumer has been here");
    }

    @Override
    public long windowLimitBytes(long usedBytes) {
        return windowLimit;
    }

    @Override
    public void store(Watermarks watermarks) {
        storingWatermarks = true;
        watermarkWrites.add(watermarks);
    }

    @Override
    public void store(StoredOwners owners) {
        storingOwners = true;
        ownerWrites.add(owners);
    }

    @Override
    public void evicted(long id, Ranges ranges, Cause cause) {
        evictions.add(cause);
    }
}
