package io.entrybuckets.broker.internal.reads;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.reads.Level;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.reads.Query;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import io.entrybuckets.proto.internal.reads.Span;
import io.entrybuckets.proto.internal.reads.StoredEntry.Message;
import io.entrybuckets.proto.internal.reads.Token;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The reads of one log, from their arrival to their answer or their deadline. One thread owns it.
 *
 * <p>A read that needs a proof looks for its message meanwhile. What it finds holds every write that this broker had
 * acknowledged when the read arrived, and the proof shows that no other broker had acknowledged any.
 */
public final class LogReads {
    /** What a read has found, and how far the copy reached. */
    public record Found(Optional<Message> message, Offset end) {}

    private static final int MAX_READS = 10_000;

    private static final int MAX_SCANS = 64;

    private static final class Read {
        final LogRequest request;
        final long deadlineMillis;
        final Account account;
        final CompletableFuture<Found> result = new CompletableFuture<>();
        CompletableFuture<?> proof = CompletableFuture.completedFuture(null);

        @Nullable
        Scan scan;

        /** How far the log or the index must get for it to go on. */
        Offset awaited;

        /** Whether a scan has reached its limit, so that only an index can help. */
        boolean needsIndex;

        Read(LogRequest request, long deadlineMillis, Account account) {
            this.account = account;
            this.request = request;
            this.deadlineMillis = deadlineMillis;
            awaited = request.atLeast().equals(Token.UNPLACED) ? Offset.START : request.atLeast();
        }
    }

    private final Log log;
    private final int scanLimitEntries;
    private final IndexBudget indexBudget;
    private final ReadBudget budget;
    private final ToLongFunction<String> hasher;
    private final Proofs proofs;

    private final Set<Read> reads = new LinkedHashSet<>();
    private final Set<Read> awaitingLog = new LinkedHashSet<>();
    private final Set<Read> awaitingIndex = new LinkedHashSet<>();
    private final Set<Read> awaitingTurn = new LinkedHashSet<>();

    /** Those that have been refused too, until storage has answered. */
    private final Set<Read> scanning = new LinkedHashSet<>();

    private @Nullable Indexer indexer;
    private boolean startingScans;
    private long nextDeadlineMillis = Time.NEVER;

    /** {@code hasher} spreads keys over 64 bits, in a way that a publisher cannot foresee. */
    public LogReads(
            Log log, int scanLimitEntries, IndexBudget indexBudget, ReadBudget budget, ToLongFunction<String> hasher) {
        this.log = log;
        this.scanLimitEntries = scanLimitEntries;
        this.indexBudget = indexBudget;
        this.budget = budget;
        this.hasher = hasher;
        proofs = new Proofs(log);
    }

    /** Fails with a {@link ReadRefusal}. */
    public CompletableFuture<Found> read(LogRequest request, boolean prove, long nowMillis) {
        if (reads.size() >= MAX_READS) {
            return CompletableFuture.failedFuture(new ReadRefusal(
                    Kind.UNAVAILABLE, log.name() + " has " + MAX_READS + " reads under way: send fewer at once"));
        }
        Read read = new Read(request, nowMillis + request.waitMillis(), budget.open());
        reads.add(read);
        nextDeadlineMillis = Math.min(nextDeadlineMillis, read.deadlineMillis);
        if (prove) {
            read.proof = proofs.prove();
            read.proof.whenComplete((proved, failure) -> {
                if (failure != null) {
                    fail(read, failure);
                }
            });
        }
        if (log.end().isBefore(read.awaited)) {
            awaitingLog.add(read);
        } else {
            onLogReached(read);
        }
        return read.result;
    }

    public void setIndexed(boolean indexed) {
        if (indexed && indexer == null) {
            indexer = new Indexer(log, new KeyIndex(log, indexBudget, hasher), budget.open(), this::onIndexProgress);
            indexer.follow();
        } else if (!indexed && indexer != null) {
            indexer.close();
            indexer = null;
            onIndexProgress();
        }
    }

    /** Whether a read waits for {@link #onAppended}. */
    public boolean isWaitingForLog() {
        return !awaitingLog.isEmpty();
    }

    public void onAppended() {
        Offset end = log.end();
        take(awaitingLog, read -> !end.isBefore(read.awaited)).forEach(this::onLogReached);
        if (indexer != null) {
            indexer.follow();
        }
    }

    public long nextDeadlineMillis() {
        return nextDeadlineMillis;
    }

    public void onTick(long nowMillis) {
        onAppended();
        reads.stream()
                .filter(read -> read.deadlineMillis <= nowMillis)
                .toList()
                .forEach(read -> fail(read, whyLate(read)));
        nextDeadlineMillis =
                reads.stream().mapToLong(read -> read.deadlineMillis).min().orElse(Time.NEVER);
    }

    /** Refuses every read, and lets go of the index. */
    public void close(ReadRefusal refusal) {
        awaitingTurn.clear();
        List.copyOf(reads).forEach(read -> fail(read, refusal));
        scanning.forEach(read -> read.account.close());
        setIndexed(false);
    }

    private void onLogReached(Read read) {
        read.awaited = log.end();
        if (read.request.query() instanceof Query.Nothing) {
            answer(read, new Found(Optional.empty(), read.awaited));
        } else if (isIndexBehind(read)) {
            awaitingIndex.add(read);
            requireNonNull(indexer).follow();
        } else {
            awaitingTurn.add(read);
            startScans();
        }
    }

    /** An index that is built is at most a moment behind, and all reads share the work of its catching up. */
    private boolean isIndexBehind(Read read) {
        return indexer != null
                && read.request.query() instanceof Query.Key
                && (indexer.isBuilt() ? indexer.index().end().isBefore(read.awaited) : read.needsIndex);
    }

    private void onIndexProgress() {
        boolean failing = indexer != null && indexer.isFailing();
        for (Read read : take(awaitingIndex, waiting -> failing || !isIndexBehind(waiting))) {
            if (failing && read.needsIndex) {
                fail(
                        read,
                        new ReadRefusal(
                                Kind.UNAVAILABLE,
                                "The key index of " + log.name()
                                        + " cannot be built, as storage does not answer or memory is short: try again"));
            } else {
                awaitingTurn.add(read);
            }
        }
        if (indexer != null && !awaitingIndex.isEmpty()) {
            indexer.follow();
        }
        startScans();
    }

    private void startScans() {
        // A scan that needs no storage ends within its start, and must not start the next from there.
        if (!startingScans) {
            startingScans = true;
            while (scanning.size() < MAX_SCANS && !awaitingTurn.isEmpty()) {
                Read next = awaitingTurn.iterator().next();
                awaitingTurn.remove(next);
                scan(next);
            }
            startingScans = false;
        }
    }

    private void scan(Read read) {
        Query query = read.request.query();
        Indexer built = indexer != null && indexer.isBuilt() && query instanceof Query.Key ? indexer : null;
        Offset end =
                built == null ? read.awaited : read.awaited.max(built.index().end());
        List<Span> spans;
        if (query instanceof Query.At at) {
            boolean mayExist = at.place().isBefore(end) && (at.place().isBefore(log.start()) || log.has(at.place()));
            spans = mayExist ? List.of(Span.entryAt(at.place())) : List.of();
        } else if (built != null && query instanceof Query.Key key) {
            spans = built.index().spansOf(key.key(), end);
        } else {
            spans = List.of(new Span(Offset.START, end));
        }
        scanning.add(read);
        read.scan = new Scan(log, query, spans, read.request.level() != Level.EVENTUAL, scanLimitEntries, read.account);
        read.scan
                .start()
                .handle((message, failure) -> {
                    scanning.remove(read);
                    read.scan = null;
                    read.account.reserve(0);
                    read.account.keep(
                            failure == null ? message.map(Message::sizeBytes).orElse(0) : 0);
                    if (!reads.contains(read)) {
                        read.account.close();
                    } else if (failure == null) {
                        answer(read, new Found(message, end));
                    } else if (!awaitsBetterIndex(read, built, failure)) {
                        fail(read, failure);
                    }
                    startScans();
                    return null;
                })
                .exceptionally(fault -> {
                    log.fail(fault);
                    return null;
                });
    }

    /** After a scan in vain: an index is being built, or the one that it used was cluttered with keys that are gone. */
    private boolean awaitsBetterIndex(Read read, @Nullable Indexer used, Throwable failure) {
        if (indexer == null
                || read.needsIndex
                || !(read.request.query() instanceof Query.Key)
                || ReadRefusal.in(failure, Kind.SCAN_LIMIT).isEmpty()) {
            return false;
        } else if (indexer.equals(used)) {
            if (!indexer.hasOutlivedEntries()) {
                return false;
            }
            setIndexed(false);
            setIndexed(true);
        }
        read.needsIndex = true;
        onLogReached(read);
        return true;
    }

    /** Whoever is given the message takes it into an account of its own. */
    private void answer(Read read, Found found) {
        read.proof.thenRun(() -> {
            reads.remove(read);
            read.account.close();
            read.result.complete(found);
        });
    }

    private void fail(Read read, Throwable failure) {
        if (reads.remove(read)) {
            Stream.of(awaitingLog, awaitingIndex, awaitingTurn).forEach(queue -> queue.remove(read));
            if (read.scan == null) {
                read.account.close();
            } else {
                read.scan.stop();
            }
            read.result.completeExceptionally(failure);
            read.proof.cancel(false);
        }
    }

    private ReadRefusal whyLate(Read read) {
        String waited = " within " + read.request.waitMillis() + " ms: try again";
        if (awaitingLog.contains(read)) {
            return new ReadRefusal(
                    Kind.BEHIND,
                    log.name() + " has reached " + log.end() + ", and not the token's " + read.awaited + "," + waited);
        } else if (awaitingIndex.contains(read)) {
            return new ReadRefusal(Kind.BEHIND, "The key index of " + log.name() + " was not up to date" + waited);
        }
        return new ReadRefusal(
                Kind.UNAVAILABLE,
                (read.proof.isDone()
                                ? "Storage did not finish the read of "
                                : "The metadata store did not confirm the owner of ")
                        + log.name()
                        + waited);
    }

    private static List<Read> take(Set<Read> queue, Predicate<Read> ready) {
        List<Read> taken = queue.stream().filter(ready).toList();
        taken.forEach(queue::remove);
        return taken;
    }
}
