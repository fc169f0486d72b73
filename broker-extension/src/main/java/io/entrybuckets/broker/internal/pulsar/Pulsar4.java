package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.broker.internal.reads.Log;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.wire.Stamps;
import io.entrybuckets.proto.internal.wire.TransactionId;
import io.netty.buffer.ByteBuf;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.bookkeeper.mledger.AsyncCallbacks;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.ManagedLedgerException;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.namespace.LookupOptions;
import org.apache.pulsar.client.api.transaction.TxnID;
import org.apache.pulsar.common.api.proto.CommandAck;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.metadata.api.MetadataStore;
import org.apache.pulsar.metadata.api.Notification;

/** Pulsar 4.2: classic topics only, and none of the transactions that a v5 client makes. */
final class Pulsar4 implements BrokerVersion {
    @Override
    public HashRange stamp(MessageMetadata metadata, ByteBuf stored) {
        return Stamps.read(metadata, stored);
    }

    @Override
    public Optional<ScalableCatalog> scalableCatalog(PulsarService pulsar) {
        return Optional.empty();
    }

    /**
     * The subscription keeps its stats and replicates its position, but tells nobody whether the write succeeded. So
     * a second write, the one that counts, goes straight to the cursor.
     */
    @Override
    public CompletableFuture<Void> markDelete(
            SegmentSubscription subscription, Position position, Map<String, Long> properties) {
        ManagedCursor cursor = subscription.getCursor();
        subscription.acknowledgeMessage(List.of(position), CommandAck.AckType.Cumulative, properties);
        // That has also moved it over any entries that stock consumers acknowledged singly.
        Position reached = Collections.max(List.of(position, cursor.getMarkDeletedPosition()));
        return subscription.unthrottled(() -> {
            Written written = new Written();
            cursor.asyncMarkDelete(reached, subscription.withPulsarsOwn(properties), written, null);
            return written;
        });
    }

    @Override
    @SuppressWarnings("deprecation")
    public void listen(MetadataStore store, Consumer<Notification> listener) {
        store.registerListener(listener);
    }

    @Override
    public TransactionParticipant transactions(
            SegmentTopic topic, String subscription, EventLoop loop, TransactionParticipant.Listener listener) {
        return new NoTransactions(loop, listener);
    }

    @Override
    public CompletableFuture<Log.Fate> unsettledFate(SegmentTopic topic, TxnID transaction) {
        return StoredLog.fateInBuffer(topic, transaction);
    }

    /** Its web ports belong to no listener. */
    @Override
    public void setWebListener(LookupOptions.LookupOptionsBuilder options, String listener) {}

    private static final class Written extends CompletableFuture<Void> implements AsyncCallbacks.MarkDeleteCallback {
        @Override
        public void markDeleteComplete(Object context) {
            complete(null);
        }

        @Override
        public void markDeleteFailed(ManagedLedgerException error, Object context) {
            completeExceptionally(error);
        }
    }

    /** Every transaction counts as aborted, so its messages come again. */
    private record NoTransactions(EventLoop loop, Listener listener) implements TransactionParticipant {
        @Override
        public void resume(Set<TransactionId> stored) {
            stored.forEach(this::abort);
        }

        @Override
        public void enlist(MemberConsumer member, TransactionId id) {
            abort(id);
        }

        @Override
        public void abort(TransactionId id) {
            loop.execute(() -> listener.onEnded(id, false));
        }

        @Override
        public void forget(TransactionId id) {}

        @Override
        public void close() {}
    }
}
