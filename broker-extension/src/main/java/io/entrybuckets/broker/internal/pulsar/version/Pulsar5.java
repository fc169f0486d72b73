package io.entrybuckets.broker.internal.pulsar.version;

import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.reads.Log;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.entry.Pulsar5Stamps;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.namespace.LookupOptions;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;
import org.apache.pulsar.broker.transaction.buffer.impl.MetadataTransactionBuffer;
import org.apache.pulsar.broker.transaction.metadata.TxnIds;
import org.apache.pulsar.broker.transaction.metadata.TxnMetadataStore;
import org.apache.pulsar.broker.transaction.metadata.TxnPaths;
import org.apache.pulsar.broker.transaction.metadata.TxnState;
import org.apache.pulsar.client.api.transaction.TxnID;
import org.apache.pulsar.common.api.proto.CommandAck;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.metadata.api.MetadataStore;
import org.apache.pulsar.metadata.api.Notification;
import org.jspecify.annotations.Nullable;

/** Pulsar 5.0, and whatever else has scalable topics. */
public final class Pulsar5 implements BrokerVersion {
    @Override
    public HashRange stamp(MessageMetadata metadata, ByteBuf stored) {
        return Pulsar5Stamps.of(metadata);
    }

    @Override
    public Topics topics(PulsarService pulsar) {
        return new Topics(pulsar, new Pulsar5Catalog(pulsar));
    }

    @Override
    public CompletableFuture<Void> markDelete(
            PersistentSubscription subscription,
            Position position,
            Map<String, Long> properties,
            UnaryOperator<Map<String, Long>> withPulsarsOwn) {
        return BrokerVersion.unthrottled(
                subscription.getCursor(),
                () -> subscription.acknowledgeMessageAsync(
                        List.of(position), CommandAck.AckType.Cumulative, properties));
    }

    @Override
    public void listen(MetadataStore store, Consumer<Notification> listener) {
        store.registerCancellableListener(listener);
    }

    @Override
    public TransactionParticipant transactions(
            Segment segment, String subscription, EventLoop loop, TransactionParticipant.Listener listener) {
        return new TransactionHost(segment, subscription, loop, listener);
    }

    /** A segment's buffer learns of a commit only after the client has, so this asks the transaction's own record. */
    @Override
    public CompletableFuture<Log.Fate> unsettledFate(PersistentTopic topic, TxnID transaction) {
        if (!(topic.getTransactionBuffer() instanceof MetadataTransactionBuffer)) {
            return BrokerVersion.fateInBuffer(topic, transaction);
        }
        MetadataStore store = topic.getBrokerService().getPulsar().getLocalMetadataStore();
        String key = TxnIds.toKey(transaction);
        return store.sync(TxnPaths.header(key))
                .thenCompose(synced -> new TxnMetadataStore(store).getHeader(key))
                .thenApply(header -> header.map(found ->
                                found.value().getState() == TxnState.COMMITTED ? Log.Fate.COMMITTED : Log.Fate.HIDDEN)
                        .orElse(Log.Fate.UNKNOWN));
    }

    @Override
    public LookupOptions lookupOptions(boolean authoritative, @Nullable String listener) {
        return LookupOptions.builder()
                .authoritative(authoritative)
                .webServiceAdvertisedListenerName(listener)
                .build();
    }
}
