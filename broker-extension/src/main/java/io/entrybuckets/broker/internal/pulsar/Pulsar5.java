package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.broker.internal.reads.Log;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.wire.Pulsar5Stamps;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.namespace.LookupOptions;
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

/** Pulsar 5.0, and whatever else has scalable topics. */
final class Pulsar5 implements BrokerVersion {
    @Override
    public HashRange stamp(MessageMetadata metadata, ByteBuf stored) {
        return Pulsar5Stamps.of(metadata);
    }

    @Override
    public Optional<ScalableCatalog> scalableCatalog(PulsarService pulsar) {
        return Optional.of(new Pulsar5Catalog(pulsar));
    }

    @Override
    public CompletableFuture<Void> markDelete(
            SegmentSubscription subscription, Position position, Map<String, Long> properties) {
        return subscription.unthrottled(() ->
                subscription.acknowledgeMessageAsync(List.of(position), CommandAck.AckType.Cumulative, properties));
    }

    @Override
    public void listen(MetadataStore store, Consumer<Notification> listener) {
        store.registerCancellableListener(listener);
    }

    @Override
    public TransactionParticipant transactions(
            SegmentTopic topic, String subscription, EventLoop loop, TransactionParticipant.Listener listener) {
        return new TransactionHost(topic, subscription, loop, listener);
    }

    /** A segment's buffer learns of a commit only after the client has, so this asks the transaction's own record. */
    @Override
    public CompletableFuture<Log.Fate> unsettledFate(SegmentTopic topic, TxnID transaction) {
        if (!(topic.getTransactionBuffer() instanceof MetadataTransactionBuffer)) {
            return StoredLog.fateInBuffer(topic, transaction);
        }
        MetadataStore store = topic.plugin().pulsar().getLocalMetadataStore();
        String key = TxnIds.toKey(transaction);
        return store.sync(TxnPaths.header(key))
                .thenCompose(synced -> new TxnMetadataStore(store).getHeader(key))
                .thenApply(header -> header.map(found ->
                                found.value().getState() == TxnState.COMMITTED ? Log.Fate.COMMITTED : Log.Fate.HIDDEN)
                        .orElse(Log.Fate.UNKNOWN));
    }

    @Override
    public void setWebListener(LookupOptions.LookupOptionsBuilder options, String listener) {
        options.webServiceAdvertisedListenerName(listener);
    }
}
