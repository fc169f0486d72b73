package io.entrybuckets.broker.internal.pulsar.topic;

import io.entrybuckets.broker.internal.pulsar.log.LedgerReader;
import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.reads.ProofMarkers;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.service.Producer;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;
import org.apache.pulsar.broker.service.schema.exceptions.IncompatibleSchemaException;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.impl.BatchMessageIdImpl;
import org.apache.pulsar.client.impl.MessageIdImpl;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.protocol.Commands;
import org.apache.pulsar.common.protocol.schema.SchemaData;
import org.apache.pulsar.common.schema.SchemaType;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;

/**
 * Hides from stock clients the {@link ProofMarkers} that a log may end in. A log that does not gets Pulsar's own
 * answers. For any thread.
 *
 * <p>Pulsar looks for the last message with one nested call for each marker, and never answers once the stack is full.
 */
final class OldProofs {
    /**
     * What lies at the end of a log.
     *
     * @param message the last that a consumer is given, or a position that has no entry
     * @param batchSize of that, or 0 if it is no batch
     * @param proofs whether there are proofs after it
     * @param onlyProofs whether the log has nothing else
     */
    private record End(Position from, Position message, int batchSize, boolean proofs, boolean onlyProofs) {}

    private final Segment segment;
    private final PersistentTopic topic;
    private final ManagedLedger log;

    /** No proof lies after this. */
    private final Position lastAtLoad;

    /** Whether no search from the log's end can ever meet a proof. */
    private volatile boolean clear;

    private volatile @Nullable End known;

    OldProofs(Segment segment) {
        this.segment = segment;
        topic = segment.topic();
        log = topic.getManagedLedger();
        lastAtLoad = log.getLastConfirmedEntry();
        clear = log.getNumberOfEntries() == 0;
    }

    CompletableFuture<Position> lastDispatchable(Supplier<CompletableFuture<Position>> stock) {
        return unlessStock(stock, End::message);
    }

    CompletableFuture<MessageId> lastMessageId(Supplier<CompletableFuture<MessageId>> stock) {
        return unlessStock(stock, this::idOf);
    }

    private <T> CompletableFuture<T> unlessStock(Supplier<CompletableFuture<T>> stock, Function<End, T> ours) {
        return clear
                ? stock.get()
                : findEnd()
                        .thenCompose(
                                end -> end.proofs ? CompletableFuture.completedFuture(ours.apply(end)) : stock.get());
    }

    /** Pulsar lets a consumer give a schema only to an idle topic that is empty, and proofs must not count. */
    CompletableFuture<Void> admitSchema(SchemaData schema, CompletableFuture<Void> stock) {
        return stock.exceptionallyCompose(failure -> clear
                        || !(FutureUtil.unwrapCompletionException(failure) instanceof IncompatibleSchemaException)
                ? stock
                : findEnd()
                        .thenCombine(topic.hasSchema(), (end, hasSchema) -> end.onlyProofs && !hasSchema && isIdle())
                        .thenCompose(empty -> empty ? topic.addSchema(schema).thenRun(() -> {}) : stock));
    }

    private boolean isIdle() {
        return topic.getProducers().values().stream().allMatch(Producer::isRemote)
                && topic.getSubscriptions().values().stream()
                        .flatMap(subscription -> subscription.getConsumers().stream())
                        .allMatch(consumer -> consumer.getSchemaType() == SchemaType.AUTO_CONSUME);
    }

    private MessageId idOf(End end) {
        int partition = TopicName.getPartitionIndex(topic.getName());
        Position last = end.message;
        if (!log.getLedgersInfo().containsKey(last.getLedgerId())) {
            return MessageId.earliest;
        }
        return end.batchSize == 0
                ? new MessageIdImpl(last.getLedgerId(), last.getEntryId(), partition)
                : new BatchMessageIdImpl(last.getLedgerId(), last.getEntryId(), partition, end.batchSize - 1);
    }

    private CompletableFuture<End> findEnd() {
        Search search = new Search(segment.lastReadable());
        search.goOnAt(search.from);
        return search.result.thenApply(end -> {
            known = end;
            // An open transaction may hold the search short of some proofs.
            if (!end.proofs && end.from.compareTo(lastAtLoad) >= 0) {
                clear = true;
            }
            return end;
        });
    }

    /** Goes backwards, an entry at a time, as far as a message or the start of the last search. */
    private final class Search {
        final Position from;
        final CompletableFuture<End> result = new CompletableFuture<>();

        private final ProofMarkers markers = new ProofMarkers();
        private boolean proofs;
        private boolean others;

        Search(Position from) {
            this.from = from;
            others = from.compareTo(log.getLastConfirmedEntry()) < 0;
        }

        void goOnAt(Position next) {
            Position position = next.getEntryId() < 0 ? log.getPreviousPosition(next) : next;
            End earlier = known;
            if (position.getEntryId() < 0 || !log.getLedgersInfo().containsKey(position.getLedgerId())) {
                result.complete(new End(from, position, 0, proofs, proofs && !others));
            } else if (earlier != null && position.equals(earlier.from)) {
                result.complete(new End(
                        from,
                        earlier.message,
                        earlier.batchSize,
                        proofs || earlier.proofs,
                        earlier.onlyProofs && !others));
            } else {
                LedgerReader.readOne(log, position).thenAccept(this::onEntry).exceptionally(this::fail);
            }
        }

        private @Nullable Void fail(Throwable failure) {
            result.completeExceptionally(failure);
            return null;
        }

        private void onEntry(Entry entry) {
            try {
                look(entry.getPosition(), entry.getDataBuffer().duplicate());
            } finally {
                entry.release();
            }
        }

        private void look(Position position, ByteBuf bytes) {
            MessageMetadata metadata = Commands.parseMessageMetadata(bytes);
            Offset before = Offsets.before(position);
            if (metadata.hasMarkerType() && metadata.getProducerName().equals(ProofMarkers.PRODUCER)) {
                proofs = true;
                before = markers.leap(before, ProofMarkers.PRODUCER, ByteBufUtil.getBytes(bytes));
            } else if (segment.hides(metadata, position)) {
                others = true;
            } else {
                int batchSize = metadata.hasNumMessagesInBatch() ? metadata.getNumMessagesInBatch() : 0;
                result.complete(new End(from, position, batchSize, proofs, false));
                return;
            }
            Position previous = Offsets.lastBefore(before);
            // The cache answers within the call.
            CompletableFuture.runAsync(
                            () -> goOnAt(previous), topic.getBrokerService().executor())
                    .exceptionally(this::fail);
        }
    }
}
