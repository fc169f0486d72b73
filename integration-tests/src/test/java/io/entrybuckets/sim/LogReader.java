package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.lanes.log.Known;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.ReadKind;
import io.entrybuckets.broker.internal.lanes.log.SingleEntries;
import io.entrybuckets.proto.internal.Offset;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/** Answers a dispatcher's reads, late or not at all, and counts the entries that it lends to the window. */
final class LogReader implements SingleEntries {
    private static final int ENTRY_BYTES = 300;

    /** One reference to an entry, which must be released exactly once. */
    static final class Loan {
        private final Entry entry;
        private boolean released;

        private Loan(Entry entry) {
            this.entry = entry;
        }

        Entry entry() {
            if (released) {
                throw new Violation(Violation.Promise.NO_LEAK, entry.start() + " is used after its release");
            }
            return entry;
        }
    }

    private final World world;
    private final Activation activation;
    private final DispatchHost host;

    /** Where the head reader waits for the log to grow, or null. */
    private Offset waitingAt;

    private int loans;

    LogReader(World world, Activation activation, DispatchHost host) {
        this.world = world;
        this.activation = activation;
        this.host = host;
    }

    void read(ReadKind reader, Offset from, Offset limit) {
        activation.executeAfter(world.storageMillis(), () -> {
            if (world.fails()) {
                host.onReadFailed(reader);
            } else {
                answer(reader, from, limit);
            }
        });
    }

    @Override
    public void fetch(List<Offset> wanted) {
        activation.executeAfter(world.storageMillis(), () -> {
            if (world.fails()) {
                host.onFetchFailed();
            } else {
                host.onFetched(undeleted()
                        .filter(entry -> wanted.contains(entry.start()))
                        .map(this::lend)
                        .toList());
            }
        });
    }

    @Override
    public Stretch undeleted(Offset from, Offset to, int max) {
        List<Offset> all = undeleted()
                .map(Entry::start)
                .filter(start -> !start.isBefore(from) && start.isBefore(to))
                .toList();
        int count = Math.min(max, world.scenario.entriesPerRead());
        return all.size() > count ? new Stretch(all.subList(0, count), all.get(count)) : new Stretch(all, to);
    }

    @Override
    public boolean isDeleted(Offset start) {
        return undeleted().noneMatch(entry -> entry.start().equals(start));
    }

    @Override
    public boolean isPartlyDeleted(Offset start) {
        return false;
    }

    @Override
    public Known known(Offset entry, int size) {
        Cursor cursor = activation.loaded.cursor.read();
        BitSet all = new BitSet();
        all.set(0, size);
        return cursor.deleted().contains(entry) || entry.isBefore(cursor.floor()) ? new Known(all, new BitSet()) : null;
    }

    private Stream<Entry> undeleted() {
        LoadedSegment loaded = activation.loaded;
        Cursor cursor = loaded.cursor.read();
        return loaded.segment.entries.stream()
                .filter(entry -> !entry.start().isBefore(cursor.floor())
                        && entry.start().isBefore(loaded.end)
                        && !cursor.hasDeleted(entry));
    }

    @Override
    public void delete(List<Offset> done) {
        world.trace(() -> activation.loaded + " deletes " + done);
        if (activation.era == world.era) {
            undeleted()
                    .filter(entry -> done.contains(entry.start()))
                    .flatMap(entry -> entry.chunk() == null ? entry.messages().stream() : Stream.of(entry.first()))
                    .filter(message -> !message.acknowledged)
                    .findAny()
                    .ifPresent(message -> {
                        throw new Violation(Violation.Promise.NO_LOSS, "the unacknowledged " + message + " is deleted");
                    });
            activation.loaded.cursor.delete(done);
        }
    }

    void onLogChanged() {
        Offset from = waitingAt;
        if (from != null) {
            waitingAt = null;
            answer(ReadKind.HEAD, from, null);
        }
    }

    void release(Loan loan) {
        loan.entry();
        loan.released = true;
        loans--;
    }

    void checkAllReleased() {
        if (loans != 0) {
            throw new Violation(Violation.Promise.NO_LEAK, activation.loaded + " has kept " + loans + " entries");
        }
    }

    private void answer(ReadKind reader, Offset from, Offset limit) {
        LoadedSegment loaded = activation.loaded;
        Offset end = limit == null ? loaded.end : limit.min(loaded.end);
        List<LogEntry<Loan>> read = new ArrayList<>();
        Offset to = from;
        for (Entry entry : loaded.segment.entries) {
            boolean wanted = !entry.start().isBefore(from) && entry.start().isBefore(end);
            if (wanted && read.size() < world.scenario.entriesPerRead()) {
                if (!loaded.cursor.read().hasDeleted(entry)) {
                    read.add(lend(entry));
                }
                to = entry.end();
            }
        }
        if (from.isBefore(to)) {
            host.onRead(reader, read, to);
        } else if (limit != null || loaded.sealed) {
            host.onRead(reader, read, from.max(limit == null ? end : limit));
        } else {
            waitingAt = from;
        }
    }

    private LogEntry<Loan> lend(Entry entry) {
        loans++;
        return new LogEntry<>(
                entry.start(),
                entry.stamp(),
                entry.permits(),
                entry.cost(),
                ENTRY_BYTES,
                new Loan(entry),
                entry.traits());
    }
}
