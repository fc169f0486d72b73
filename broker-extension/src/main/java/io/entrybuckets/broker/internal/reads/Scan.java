package io.entrybuckets.broker.internal.reads;

import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.reads.ProofMarkers;
import io.entrybuckets.proto.internal.reads.Query;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import io.entrybuckets.proto.internal.reads.Span;
import io.entrybuckets.proto.internal.reads.StoredEntry;
import io.entrybuckets.proto.internal.reads.StoredEntry.Message;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Looks for the last message that fits a query in some spans of a log, from the end backwards. It reads one entry
 * first, and then more at a time. It finds nothing only if it has looked everywhere: at its limit, it refuses.
 */
final class Scan {
    private static final int MAX_WINDOW_ENTRIES = 256;
    private static final int WINDOW_GROWTH = 4;
    private static final int WINDOW_BYTES = 2 << 20;

    private final Log log;
    private final Query query;
    private final boolean strict;
    private final int limitEntries;
    private final Account account;
    private final CompletableFuture<Optional<Message>> result = new CompletableFuture<>();

    /** The one that ends last comes first. */
    private final Deque<Span> spans;

    /** Read, and not yet looked at. */
    private final Deque<StoredEntry> window = new ArrayDeque<>();

    /** The chunks so far of a message that has been found. */
    private final Deque<StoredEntry> chunks = new ArrayDeque<>();

    /** Nothing from here on is the answer. */
    private Offset before;

    private final ProofMarkers markers = new ProofMarkers();

    private int windowEntries = 1;
    private boolean stopped;
    private int entriesRead;
    private long chunkBytes;
    private long reachedMillis = Long.MAX_VALUE;

    /** A {@code strict} one refuses rather than pass over a transaction that may have committed. */
    Scan(Log log, Query query, List<Span> spans, boolean strict, int limitEntries, Account account) {
        this.account = account;
        this.log = log;
        this.query = query;
        this.strict = strict;
        this.limitEntries = limitEntries;
        this.spans = spans.stream()
                .filter(span -> !span.isEmpty())
                .sorted(Comparator.comparing(Span::to).reversed())
                .collect(Collectors.toCollection(ArrayDeque::new));
        before = this.spans.isEmpty() ? Offset.START : this.spans.getFirst().to();
    }

    CompletableFuture<Optional<Message>> start() {
        after(CompletableFuture.completedFuture(this), started -> goOn());
        return result;
    }

    /** Cancels the result once storage has answered, so that a scan counts for as long as it costs. */
    void stop() {
        stopped = true;
    }

    private void goOn() {
        for (StoredEntry entry = window.pollLast(); entry != null; entry = window.pollLast()) {
            if (entry.start().isBefore(before) && !passes(entry)) {
                return;
            }
        }
        account.keep(chunkBytes);
        while (!spans.isEmpty() && !spans.getFirst().from().isBefore(before)) {
            spans.removeFirst();
        }
        if (spans.isEmpty()) {
            // Of a message whose first chunks retention has removed, nothing is left to return.
            result.complete(Optional.empty());
            return;
        }
        before = before.min(spans.getFirst().to());
        Span rest = new Span(spans.getFirst().from(), before);
        Span stored = new Span(rest.from().max(log.start()), before);
        if (stored.isEmpty()) {
            after(log.lastCompacted(), last -> searchCompacted(rest, last));
        } else if (entriesRead < limitEntries) {
            after(
                    log.readBackward(stored, Math.min(windowEntries, limitEntries - entriesRead), account),
                    entries -> onRead(stored, entries));
        } else {
            after(log.lastCompacted(), last -> {
                if (last.to().isBefore(before) || !chunks.isEmpty()) {
                    throw limitReached();
                }
                searchCompacted(rest, last);
            });
        }
    }

    private void onRead(Span span, List<StoredEntry> entries) {
        if (entries.isEmpty()) {
            // Retention may have taken the span meanwhile, and then compaction may have it.
            before = span.from().max(log.start()).min(before);
        } else {
            long bytesEach =
                    1 + entries.stream().mapToLong(StoredEntry::sizeBytes).sum() / entries.size();
            windowEntries = (int) Math.max(
                    1, Math.min(Math.min(windowEntries * WINDOW_GROWTH, MAX_WINDOW_ENTRIES), WINDOW_BYTES / bytesEach));
            entriesRead += entries.size();
            window.addAll(entries);
        }
        goOn();
    }

    /** Returns false if the scan ends at this entry, or goes on once its transaction's fate is known. */
    private boolean passes(StoredEntry entry) {
        before = entry.start();
        if (entry.isMarker()) {
            before = entry.leap(markers);
            return true;
        } else if (!chunks.isEmpty()) {
            return !entry.isChunkOf(chunks.getLast(), chunks.getLast().chunks() - chunks.size() - 1)
                    || lacksChunksAfter(entry);
        }
        reachedMillis = entry.publishMillis();
        if (!mayHoldAnswer(entry)) {
            return true;
        }
        Message message = isUnsearchable(entry) ? null : find(entry);
        if (message == null && !isUnsearchable(entry)) {
            return true;
        }
        TransactionId transaction = entry.transaction();
        after(
                transaction == null
                        ? CompletableFuture.completedFuture(Log.Fate.COMMITTED)
                        : log.fateOf(transaction, entry.start()),
                fate -> decide(entry, message, fate));
        return false;
    }

    private void decide(StoredEntry entry, @Nullable Message message, Log.Fate fate) {
        if (fate == Log.Fate.UNKNOWN && strict) {
            throw new ReadRefusal(
                    Kind.UNAVAILABLE,
                    "Entry " + entry.start() + " of " + log.name()
                            + " is of a transaction that waits behind an open one: try again when that has ended");
        } else if (fate != Log.Fate.COMMITTED) {
            goOn();
        } else if (message == null || (entry.chunks() > 1 && entry.isEncrypted())) {
            throw encrypted(entry);
        } else if (entry.chunks() == 1) {
            result.complete(Optional.of(message));
        } else {
            requireReturnable(entry, entry.wholeBytes());
            // The chunks, and then their join.
            account.reserve(2L * entry.wholeBytes() + entry.openingBytes() + 2L * entry.sizeBytes());
            spans.clear();
            spans.add(new Span(Offset.START, before));
            lacksChunksAfter(entry);
            goOn();
        }
    }

    /** Adds a chunk, and ends the scan if that was the first of its message. */
    private boolean lacksChunksAfter(StoredEntry chunk) {
        chunks.addFirst(chunk);
        chunkBytes += chunk.sizeBytes();
        StoredEntry last = chunks.getLast();
        requireReturnable(last, chunkBytes);
        boolean whole = chunks.size() == chunk.chunks();
        if (whole) {
            account.take(chunkBytes + last.openingBytes());
            result.complete(Optional.ofNullable(last.joined(chunks).open(0)));
        }
        return !whole;
    }

    private void requireReturnable(StoredEntry lastChunk, long bytes) {
        if (bytes > StoredEntry.MAX_MESSAGE_BYTES) {
            throw new ReadRefusal(
                    Kind.TOO_LARGE,
                    "The message at " + lastChunk.start() + " of " + log.name() + " is over "
                            + (StoredEntry.MAX_MESSAGE_BYTES >> 20)
                            + " MB, which a read does not return: use a consumer");
        }
    }

    /** What a message takes stays in the account. A chunk is not opened. */
    private @Nullable Message find(StoredEntry entry) {
        long bytes = entry.chunks() > 1 ? 0 : entry.openingBytes();
        account.take(bytes);
        Message message = entry.find(query);
        account.giveBack(message == null ? bytes : 0);
        return message;
    }

    private boolean mayHoldAnswer(StoredEntry entry) {
        return !entry.isMarker()
                && !entry.isEarlyChunk()
                && !(query instanceof Query.Key key && log.stampsFollowKeys() && !entry.stampAdmits(key.key()));
    }

    private boolean isUnsearchable(StoredEntry entry) {
        return query instanceof Query.Key && entry.hidesKeys();
    }

    // ---- What compaction has kept, which can be read only forwards

    private void searchCompacted(Span span, Span last) {
        Span kept = new Span(span.from(), span.to().min(last.to()));
        if (kept.isEmpty() || !chunks.isEmpty()) {
            before = span.from();
            goOn();
        } else {
            // The last entry alone often answers, and saves reading all of them.
            Span first = kept.to().equals(last.to()) ? new Span(kept.from().max(last.from()), kept.to()) : kept;
            readCompacted(first, first.from(), null, 0);
        }
    }

    private void readCompacted(Span span, Offset from, @Nullable StoredEntry best, int entriesSoFar) {
        if (from.isBefore(span.to())) {
            if (entriesSoFar >= limitEntries) {
                throw limitReached();
            }
            int count = span.equals(Span.entryAt(from)) ? 1 : MAX_WINDOW_ENTRIES / WINDOW_GROWTH;
            account.keep(best == null ? 0 : best.sizeBytes());
            after(log.readCompacted(new Span(from, span.to()), count, account), slice -> {
                StoredEntry latest = best;
                for (StoredEntry entry : slice.entries()) {
                    latest = mayHoldAnswer(entry) && (isUnsearchable(entry) || find(entry) != null) ? entry : latest;
                }
                readCompacted(
                        span,
                        slice.next(),
                        latest,
                        entriesSoFar + slice.entries().size());
            });
        } else if (best == null) {
            before = span.from();
            goOn();
        } else if (best.chunks() > 1) {
            throw new ReadRefusal(
                    Kind.FAILED,
                    "Compaction has kept only a chunk of the message at " + best.start() + " of " + log.name());
        } else {
            after(log.compactionGapEnd(), gapEnd -> {
                if (best.start().isBefore(gapEnd) && !(query instanceof Query.At)) {
                    throw mayBeStale(best);
                }
                decide(best, isUnsearchable(best) ? null : find(best), Log.Fate.COMMITTED);
            });
        }
    }

    // ---- Endings

    private <T> void after(CompletableFuture<T> step, Consumer<T> next) {
        step.thenAccept(value -> {
                    if (stopped) {
                        result.cancel(false);
                    } else {
                        next.accept(value);
                    }
                })
                .exceptionally(failure -> {
                    if (failure.getCause() instanceof Error error) {
                        log.fail(error);
                    }
                    result.completeExceptionally(ReadRefusal.in(failure)
                            .orElseGet(() -> new ReadRefusal(
                                    Kind.FAILED,
                                    "An entry near " + before + " of " + log.name() + " is corrupt ("
                                            + failure.getCause() + "), and may hold the answer")));
                    return null;
                });
    }

    private ReadRefusal encrypted(StoredEntry entry) {
        return new ReadRefusal(
                Kind.ENCRYPTED,
                "Entry " + entry.start() + " of " + log.name()
                        + (entry.chunks() > 1
                                ? " is an encrypted chunk, which a read does not join: use a consumer"
                                : " is an encrypted batch, whose keys the broker cannot see: publish without batching, or read by id"));
    }

    private ReadRefusal mayBeStale(StoredEntry entry) {
        return new ReadRefusal(
                Kind.DROPPED,
                "Compaction has kept the message at " + entry.start() + " of " + log.name()
                        + ", but has missed later entries, which were truncated or skipped: write the key again");
    }

    private ReadRefusal limitReached() {
        return new ReadRefusal(
                Kind.SCAN_LIMIT,
                "The last " + limitEntries + " entries of " + log.name()
                        + " do not hold the answer, and a read looks no further: "
                        + (query instanceof Query.Key
                                ? "enable the topic with --key-index or, if it is, raise entryBucketsKeyIndexMegabytes; or "
                                : "")
                        + "raise entryBucketsReadScanEntries",
                reachedMillis);
    }
}
