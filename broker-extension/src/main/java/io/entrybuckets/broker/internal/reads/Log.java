package io.entrybuckets.broker.internal.reads;

import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.reads.Span;
import io.entrybuckets.proto.internal.reads.StoredEntry;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * One copy of a log. Every future completes on the thread that owns the reads, and fails with a {@link ReadRefusal}.
 * Entries are taken from the account that they are read with, and are the caller's to give back.
 */
public interface Log {
    /** What has become of a transaction. */
    enum Fate {
        COMMITTED,
        /** Open or aborted. */
        HIDDEN,
        UNKNOWN
    }

    /** Some entries in order, and where the next read starts. */
    record Slice(List<StoredEntry> entries, Offset next) {}

    String name();

    /** Retention has removed what was before this, save what compaction has kept. */
    Offset start();

    /** After the last entry that storage has confirmed. */
    Offset end();

    /** Whether there is an entry with this id between {@link #start} and {@link #end}. */
    boolean has(Offset entry);

    /** Whether a stamp speaks of keys. Where producers may set ordering keys, it speaks of those. */
    boolean stampsFollowKeys();

    /** Reads the first entries of a span. */
    CompletableFuture<Slice> readForward(Span span, Account account);

    /** Reads the last entries of a span, {@code count} at most. It gives none only if the span has none. */
    CompletableFuture<List<StoredEntry>> readBackward(Span span, int count, Account account);

    /** Returns the last entry that compaction has kept, or an empty span. */
    CompletableFuture<Span> lastCompacted();

    /** Reads the first entries of a span that compaction has kept, {@code count} at most. */
    CompletableFuture<Slice> readCompacted(Span span, int count, Account account);

    /** Compaction may have missed entries before this, so what it has kept from there may have had successors. */
    CompletableFuture<Offset> compactionGapEnd();

    /** Whether every transaction with an entry up to this one has ended. */
    boolean isSettled(Offset entry);

    /** Only for an entry that {@link #isSettled}. */
    boolean isAborted(TransactionId transaction, Offset entry);

    CompletableFuture<Fate> fateOf(TransactionId transaction, Offset entry);

    /** Completes only if no other broker had taken the log over when this was called. */
    CompletableFuture<Void> proveOwnership();

    /** Reports a fault after which the state of the reads cannot be trusted. */
    void fail(Throwable fault);
}
