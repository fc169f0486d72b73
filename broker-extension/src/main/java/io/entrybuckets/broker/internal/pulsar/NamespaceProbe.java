package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.proto.internal.wire.Namespaces;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.service.BrokerService;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.SubscriptionOption;
import org.apache.pulsar.broker.service.nonpersistent.NonPersistentTopic;
import org.apache.pulsar.common.naming.TopicName;

/** Answers a {@link Namespaces#probe}, and then closes. Nothing of it is ever stored. */
final class NamespaceProbe extends NonPersistentTopic {
    private final Topics topics;

    NamespaceProbe(String name, BrokerService broker, Topics topics) {
        super(name, broker);
        this.topics = topics;
    }

    @Override
    public CompletableFuture<Consumer> subscribe(SubscriptionOption option) {
        return topics.isEnabled(TopicName.get(getName()).getNamespaceObject())
                .whenCompleteAsync((enabled, error) -> close(false), brokerService.executor())
                .thenCompose(enabled -> CompletableFuture.failedFuture(new BrokerServiceException.NotAllowedException(
                        enabled ? Namespaces.ENABLED : Namespaces.NOT_ENABLED)));
    }
}
