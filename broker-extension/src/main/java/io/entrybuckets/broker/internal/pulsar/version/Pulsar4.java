package io.entrybuckets.broker.internal.pulsar.version;

import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.reads.Log;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.entry.Stamps;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.netty.buffer.ByteBuf;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.util.ManagedLedgerUtils;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.namespace.LookupOptions;
import org.apache.pulsar.broker.service.TransportCnx;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;
import org.apache.pulsar.client.api.transaction.TxnID;
import org.apache.pulsar.common.api.proto.CommandAck;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.metadata.api.MetadataStore;
import org.apache.pulsar.metadata.api.Notification;
import org.jspecify.annotations.Nullable;

/** Pulsar 4.2: classic topics only, and none of the transactions that a v5 client makes. */
public final class Pulsar4 implements BrokerVersion {
    @Override
    public HashRange stamp(MessageMetadata metadata, ByteBuf stored) {
        return Stamps.read(metadata, stored);
    }

    @Override
    public Topics topics(PulsarService pulsar) {
        return new Topics(pulsar, null);
    }

    /**
     * The subscription keeps its stats and replicates its position, but tells nobody whether the write succeeded. So
     * a second write, the one that counts, goes straight to the cursor.
     */
    @Override
    public CompletableFuture<Void> markDelete(
            PersistentSubscription subscription,
            Position position,
            Map<String, Long> properties,
            UnaryOperator<Map<String, Long>> withPulsarsOwn) {
        ManagedCursor cursor = subscription.getCursor();
        subscription.acknowledgeMessage(List.of(position), CommandAck.AckType.Cumulative, properties);
        // That has also moved it over any entries that stock consumers acknowledged singly.
        Position reached = Collections.max(List.of(position, cursor.getMarkDeletedPosition()));
        return BrokerVersion.unthrottled(
                cursor, () -> ManagedLedgerUtils.markDelete(cursor, reached, withPulsarsOwn.apply(properties)));
    }

    @Override
    @SuppressWarnings("deprecation")
    public void listen(MetadataStore store, Consumer<Notification> listener) {
        store.registerListener(listener);
    }

    @Override
    public TransactionParticipant transactions(
            Segment segment, String subscription, EventLoop loop, TransactionParticipant.Listener listener) {
        return new NoTransactions(loop, listener);
    }

    @Override
    public CompletableFuture<Log.Fate> unsettledFate(PersistentTopic topic, TxnID transaction) {
        return BrokerVersion.fateInBuffer(topic, transaction);
    }

    /** Its web ports belong to no listener. */
    @Override
    public LookupOptions lookupOptions(boolean authoritative, @Nullable String listener) {
        return LookupOptions.builder().authoritative(authoritative).build();
    }

    /** Every transaction counts as aborted, so its messages come again. */
    private record NoTransactions(EventLoop loop, Listener listener) implements TransactionParticipant {
        @Override
        public void resume(Set<TransactionId> stored) {
            stored.forEach(this::abort);
        }

        @Override
        public void enlist(TransportCnx member, TransactionId id) {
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
