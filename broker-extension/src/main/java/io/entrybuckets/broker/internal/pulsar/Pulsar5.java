package io.entrybuckets.broker.internal.pulsar;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.common.api.proto.CommandAck;
import org.apache.pulsar.metadata.api.MetadataStore;
import org.apache.pulsar.metadata.api.Notification;

/** Pulsar 5.0, and whatever else has scalable topics. */
final class Pulsar5 implements BrokerVersion {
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
}
