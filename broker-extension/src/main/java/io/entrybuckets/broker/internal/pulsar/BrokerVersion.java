package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.broker.internal.reads.Log;
import io.entrybuckets.proto.HashRange;
import io.netty.buffer.ByteBuf;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.namespace.LookupOptions;
import org.apache.pulsar.broker.service.BrokerService;
import org.apache.pulsar.client.api.transaction.TxnID;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.metadata.api.MetadataStore;
import org.apache.pulsar.metadata.api.Notification;

/**
 * What Pulsar 4.2 and 5.0 do not have in common. Only an implementation, and the classes that it alone uses, may name
 * something that one of them lacks: {@link Linkage} checks that at start-up.
 */
interface BrokerVersion {
    BrokerVersion RUNNING =
            BrokerService.class.getResource("/org/apache/pulsar/broker/resources/ScalableTopicResources.class") == null
                    ? new Pulsar4()
                    : new Pulsar5();

    Optional<ScalableCatalog> scalableCatalog(PulsarService pulsar);

    /** Returns the hashes that a stored entry may hold. */
    HashRange stamp(MessageMetadata metadata, ByteBuf stored);

    /** Listens for as long as the broker runs. */
    void listen(MetadataStore store, Consumer<Notification> listener);

    /** Returns what has become of a transaction whose entry lies beyond the topic's maximum read position. */
    CompletableFuture<Log.Fate> unsettledFate(SegmentTopic topic, TxnID transaction);

    /** Has a lookup give the web addresses that the owner advertises under a listener's name. */
    void setWebListener(LookupOptions.LookupOptionsBuilder options, String listener);

    /** Moves the mark-delete position, and completes once that is really stored, with its properties. */
    CompletableFuture<Void> markDelete(
            SegmentSubscription subscription, Position position, Map<String, Long> properties);

    TransactionParticipant transactions(
            SegmentTopic topic, String subscription, EventLoop loop, TransactionParticipant.Listener listener);
}
