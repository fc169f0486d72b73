package io.entrybuckets.broker.internal.pulsar.reads;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.LedgerReader;
import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.pulsar.version.BrokerVersion;
import io.entrybuckets.broker.internal.reads.Log;
import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import io.entrybuckets.proto.internal.reads.Span;
import io.entrybuckets.proto.internal.reads.StoredEntry;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.PositionFactory;
import org.apache.pulsar.client.api.transaction.TxnID;
import org.apache.pulsar.common.util.FutureUtil;
import org.apache.pulsar.compaction.TopicCompactionService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A topic's managed ledger, compacted ledger and transaction buffer, as reads need them. Owned by the event loop. */
final class StoredLog implements Log {
    private static final Logger LOG = LoggerFactory.getLogger(StoredLog.class);

    /** Of a backward read that is larger than this, only the end is kept. */
    private static final int MAX_WINDOW_BYTES = 8 << 20;

    private final Segment segment;
    private final ManagedLedger ledger;
    private final EventLoop loop;
    private final boolean classic;
    private final Supplier<CompletableFuture<Void>> proof;
    private final EntryCopier copier;
    private final RangeReader follower;
    private final RangeReader scanner;

    StoredLog(Segment segment, Supplier<CompletableFuture<Void>> proof, EventLoop loop) {
        this.segment = segment;
        this.ledger = segment.ledger();
        this.loop = loop;
        classic = Topics.isClassic(segment.wholeTopic());
        this.proof = proof;
        copier = new EntryCopier(ledger);
        follower = new RangeReader(ledger, copier, loop, /* following= */ true);
        scanner = new RangeReader(ledger, copier, loop, /* following= */ false);
    }

    /** Stops the broker's cache from keeping new entries for an index. */
    void stopFollowing() {
        follower.close();
    }

    void close() {
        follower.close();
        scanner.close();
    }

    @Override
    public String name() {
        return segment.name();
    }

    @Override
    public Offset start() {
        // Pulsar 4 and 5 have different types for a ledger's description.
        NavigableMap<Long, ?> ledgers = ledger.getLedgersInfo();
        Long first = ledgers.ceilingKey(0L);
        return first == null ? Offset.START : Offset.before(first, 0);
    }

    /** An empty ledger may be deleted, and a token that named it would then be ahead of the log for good. */
    @Override
    public Offset end() {
        Position last = ledger.getLastConfirmedEntry();
        if (last == null) {
            return Offset.START;
        }
        return Offsets.after(last.getEntryId() < 0 ? ledger.getPreviousPosition(last) : last);
    }

    @Override
    public boolean has(Offset entry) {
        return Offsets.firstFrom(ledger, entry).compareTo(Offsets.entryOf(entry)) == 0;
    }

    @Override
    public boolean stampsFollowKeys() {
        return !classic;
    }

    @Override
    public CompletableFuture<Slice> readForward(Span span, Account account) {
        return refusing(follower.read(span, account));
    }

    @Override
    public CompletableFuture<List<StoredEntry>> readBackward(Span span, int count, Account account) {
        Position first = Offsets.lastBefore(span.to());
        first = first.getEntryId() < 0 ? ledger.getPreviousPosition(first) : first;
        if (!isIn(span, first)) {
            return CompletableFuture.supplyAsync(List::of, loop);
        } else if (count == 1) {
            return readOne(first, account);
        }
        Offset to = Offsets.after(first);
        for (int more = count - 1; more > 0 && isIn(span, ledger.getPreviousPosition(first)); more--) {
            first = ledger.getPreviousPosition(first);
        }
        return refusing(readAll(new Span(Offsets.before(first), to), new ArrayDeque<>(), account));
    }

    /** This needs no cursor, and so waits for no other read. */
    private CompletableFuture<List<StoredEntry>> readOne(Position entry, Account account) {
        return refusing(loop.receive(copier.fetch(
                1, account, one -> LedgerReader.readOne(ledger, entry).thenApply(List::of))));
    }

    private static boolean isIn(Span span, Position entry) {
        return entry.getEntryId() >= 0 && !Offsets.before(entry).isBefore(span.from());
    }

    private CompletableFuture<List<StoredEntry>> readAll(Span rest, Deque<StoredEntry> window, Account account) {
        return scanner.read(rest, account).thenCompose(slice -> {
            window.addAll(slice.entries());
            long bytes = window.stream().mapToLong(StoredEntry::sizeBytes).sum();
            while (bytes > MAX_WINDOW_BYTES && window.size() > 1) {
                int dropped = window.removeFirst().sizeBytes();
                bytes -= dropped;
                account.giveBack(dropped);
            }
            return slice.next().isBefore(rest.to())
                    ? readAll(new Span(slice.next(), rest.to()), window, account)
                    : completedFuture(List.copyOf(window));
        });
    }

    @Override
    public CompletableFuture<Span> lastCompacted() {
        return ifCompacted(
                Span.NONE,
                service -> service.getLastMessagePosition()
                        .thenApply(last -> last.ledgerId() < 0 || last.entryId() < 0
                                ? Span.NONE
                                : Span.entryAt(Offset.before(last.ledgerId(), last.entryId()))));
    }

    @Override
    public CompletableFuture<Slice> readCompacted(Span span, int count, Account account) {
        Position from = PositionFactory.create(
                Math.max(0, span.from().ledger()), span.from().entry());
        return ifCompacted(
                new Slice(List.of(), span.to()),
                service -> copier.fetch(count, account, some -> service.readCompactedEntries(from, some))
                        .thenApply(read -> {
                            List<StoredEntry> entries = read.stream()
                                    .filter(entry -> entry.start().isBefore(span.to()))
                                    .toList();
                            return new Slice(
                                    entries,
                                    entries.isEmpty() || entries.size() < read.size()
                                            ? span.to()
                                            : entries.get(entries.size() - 1)
                                                    .span()
                                                    .to());
                        }));
    }

    @Override
    public CompletableFuture<Offset> compactionGapEnd() {
        return refusing(loop.receive(CompactionGap.end(segment)));
    }

    private <T> CompletableFuture<T> ifCompacted(
            T otherwise, Function<TopicCompactionService, CompletableFuture<T>> read) {
        TopicCompactionService service = segment.topic().getTopicCompactionService();
        return refusing(loop.receive(completedFuture(service)
                .thenCompose(TopicCompactionService::getLastCompactedPosition)
                .thenCompose(horizon -> horizon == null ? completedFuture(otherwise) : read.apply(service))));
    }

    @Override
    public boolean isSettled(Offset entry) {
        return Offsets.entryOf(entry).compareTo(segment.topic().getMaxReadPosition()) <= 0;
    }

    @Override
    public boolean isAborted(TransactionId transaction, Offset entry) {
        return segment.topic().isTxnAborted(toPulsar(transaction), Offsets.entryOf(entry));
    }

    @Override
    public CompletableFuture<Fate> fateOf(TransactionId transaction, Offset entry) {
        if (segment.topic().getShadowSourceTopic().isPresent()) {
            return CompletableFuture.failedFuture(new ReadRefusal(
                    Kind.MIRROR,
                    "Entry " + entry + " of " + name()
                            + " is of a transaction, and a mirror does not learn whether that has committed: read "
                            + segment.topic().getShadowSourceTopic().get()));
        } else if (isSettled(entry)) {
            return completedFuture(isAborted(transaction, entry) ? Fate.HIDDEN : Fate.COMMITTED);
        }
        return refusing(loop.receive(BrokerVersion.RUNNING.unsettledFate(segment.topic(), toPulsar(transaction))));
    }

    @Override
    public CompletableFuture<Void> proveOwnership() {
        return loop.receive(proof.get());
    }

    @Override
    public void fail(Throwable fault) {
        loop.fail(fault);
    }

    private <T> CompletableFuture<T> refusing(CompletableFuture<T> read) {
        return read.exceptionally(failure -> {
            throw ReadRefusal.in(failure).orElseGet(() -> {
                String cause = FutureUtil.unwrapCompletionException(failure).toString();
                LOG.warn("[{}] A read has failed: {}", name(), cause);
                return new ReadRefusal(
                        Kind.UNAVAILABLE, "The storage of " + name() + " cannot be read (" + cause + "): try again");
            });
        });
    }

    private static TxnID toPulsar(TransactionId id) {
        return new TxnID(id.coordinator(), id.sequence());
    }
}
