package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.lanes.LogEntry;
import io.entrybuckets.broker.internal.lanes.ReadKind;
import io.entrybuckets.proto.internal.Offset;
import java.util.ArrayList;
import java.util.List;

/** Answers a dispatcher's reads, late or not at all, and counts the entries that it lends to the window. */
final class LogReader {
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
                read.add(lend(entry));
                to = entry.end();
            }
        }
        if (!read.isEmpty()) {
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
                entry.start(), entry.stamp(), entry.permits(), entry.cost(), ENTRY_BYTES, new Loan(entry));
    }
}
