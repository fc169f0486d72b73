package io.entrybuckets.broker.internal.pulsar.log;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.SingleEntries;
import io.entrybuckets.proto.internal.Offset;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.ManagedLedgerException;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a subscription's entries one by one. It needs no cursor of its own. Owned by the event loop. */
public final class SingleReader {
    private static final Logger LOG = LoggerFactory.getLogger(SingleReader.class);

    /** How many entries one call looks at, deleted or not. */
    private static final int MAX_STEPS = 200_000;

    private final Segment segment;
    private final ManagedCursor cursor;
    private final Describer describer;
    private final EventLoop loop;
    private boolean failing;

    public SingleReader(Segment segment, PersistentSubscription subscription, EventLoop loop) {
        this.segment = segment;
        this.loop = loop;
        cursor = subscription.getCursor();
        describer = new Describer(segment, subscription);
    }

    /** Gives, on the loop, those of some entries that are still there and are for consumers. */
    public void fetch(List<Offset> wanted, Consumer<List<LogEntry<ByteBuf>>> onFetched, Runnable onFailed) {
        List<CompletableFuture<Entry>> reads = wanted.stream()
                .map(Offsets::entryOf)
                .filter(position -> !cursor.isMessageDeleted(position))
                .map(position -> LedgerReader.readOne(segment.ledger(), position))
                .toList();
        CompletableFuture.allOf(reads.toArray(CompletableFuture<?>[]::new)).whenComplete((done, anyError) -> {
            List<Entry> read = reads.stream()
                    .filter(one -> !one.isCompletedExceptionally())
                    .map(CompletableFuture::join)
                    .toList();
            Optional<Throwable> failure = reads.stream()
                    .flatMap(one -> Stream.ofNullable(
                            one.handle((entry, error) -> error).join()))
                    .filter(error -> !isLostForGood(error))
                    .findAny();
            loop.execute(() -> onRead(read, failure, onFetched, onFailed), () -> read.forEach(Entry::release));
        });
    }

    /** Pulsar skips a lost ledger only if the operator allows it. */
    private boolean isLostForGood(Throwable error) {
        return error instanceof ManagedLedgerException.NonRecoverableLedgerException
                && segment.ledger().getConfig().isAutoSkipNonRecoverableData();
    }

    private void onRead(
            List<Entry> read,
            Optional<Throwable> failure,
            Consumer<List<LogEntry<ByteBuf>>> onFetched,
            Runnable onFailed) {
        List<LogEntry<ByteBuf>> found = new ArrayList<>();
        try {
            for (Entry entry : failure.isEmpty() ? read : List.<Entry>of()) {
                MessageMetadata metadata = LogReader.metadataOf(entry);
                if (!describer.isHidden(entry, metadata)) {
                    found.add(describer.describe(entry, metadata));
                }
            }
        } catch (RuntimeException | Error fault) {
            found.forEach(entry -> entry.data().release());
            throw fault;
        } finally {
            read.forEach(Entry::release);
        }
        if (failure.isPresent() && !failing) {
            LOG.warn(
                    "[{}] Cannot read an entry again, and will keep trying: {}",
                    segment.name(),
                    failure.get().toString());
        }
        failing = failure.isPresent();
        if (failing) {
            onFailed.run();
        } else {
            onFetched.accept(found);
        }
    }

    /** As {@link SingleEntries#undeleted}. */
    public SingleEntries.Stretch undeleted(Offset from, Offset to, int max) {
        ManagedLedger ledger = segment.ledger();
        Offset end = to.min(Offsets.after(ledger.getLastConfirmedEntry()));
        List<Offset> entries = new ArrayList<>();
        Position next = Offsets.firstFrom(ledger, from.max(Offsets.after(cursor.getMarkDeletedPosition())));
        for (int steps = 0; Offsets.before(next).isBefore(end); steps++) {
            if (steps == MAX_STEPS || entries.size() == max) {
                return new SingleEntries.Stretch(entries, Offsets.before(next));
            } else if (!cursor.isMessageDeleted(next)) {
                entries.add(Offsets.before(next));
            }
            next = ledger.getNextValidPosition(next);
        }
        return new SingleEntries.Stretch(entries, to);
    }
}
