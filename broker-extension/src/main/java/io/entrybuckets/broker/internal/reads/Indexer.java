package io.entrybuckets.broker.internal.reads;

import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.reads.Span;
import java.util.concurrent.CompletableFuture;

/**
 * Builds a {@link KeyIndex} and keeps it up to date, both by reading the log. So it is never in a publisher's way, and
 * the index holds only what storage has confirmed.
 */
final class Indexer {
    private static final int COMPACTED_ENTRIES_PER_READ = 64;

    private final Log log;
    private final KeyIndex index;
    private final Account account;
    private final Runnable onProgress;

    /** Where the log began when this did. Once that moves, the index has keys that the log has lost. */
    private final Offset logStart;

    private boolean reading;
    private boolean built;
    private boolean failing;
    private boolean closed;

    /** {@code onProgress} runs after each read, whether or not it has succeeded. */
    Indexer(Log log, KeyIndex index, Account account, Runnable onProgress) {
        this.log = log;
        this.index = index;
        this.account = account;
        this.onProgress = onProgress;
        logStart = log.start();
    }

    KeyIndex index() {
        return index;
    }

    /** Whether it has once reached the log's end. */
    boolean isBuilt() {
        return built;
    }

    /** Whether its last read has failed. The next {@link #follow} tries again. */
    boolean isFailing() {
        return failing;
    }

    boolean hasOutlivedEntries() {
        return logStart.isBefore(log.start());
    }

    /** Reads on to the log's end. */
    void follow() {
        if (reading || closed) {
            return;
        }
        Offset from = index.end();
        Offset start = log.start();
        if (from.isBefore(start)) {
            read(log.readCompacted(new Span(from, start), COMPACTED_ENTRIES_PER_READ, account), start, false);
        } else if (from.isBefore(log.end())) {
            Offset end = log.end();
            read(log.readForward(new Span(from, end), account), end, true);
        } else {
            built = true;
        }
    }

    void close() {
        closed = true;
        account.close();
        index.close();
    }

    private void read(CompletableFuture<Log.Slice> read, Offset target, boolean toTheEnd) {
        reading = true;
        read.handle((slice, failure) -> {
                    reading = false;
                    failing = failure != null;
                    if (!closed) {
                        if (!failing) {
                            index.add(slice);
                        }
                        account.keep(0);
                        goOn(toTheEnd && !index.end().isBefore(target));
                    }
                    return null;
                })
                .exceptionally(fault -> {
                    log.fail(fault);
                    return null;
                });
    }

    private void goOn(boolean atTheEnd) {
        if (!failing) {
            built |= atTheEnd;
            // At the end it rests until it is called, so that a busy log is read in large pieces.
            if (!atTheEnd) {
                follow();
            }
        }
        onProgress.run();
    }
}
