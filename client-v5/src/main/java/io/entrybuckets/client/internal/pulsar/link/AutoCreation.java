package io.entrybuckets.client.internal.pulsar.link;

import io.entrybuckets.proto.internal.entry.Namespaces;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;

/**
 * Has a missing topic created as a stock consumer would, so that Pulsar's policy decides whether, and of which kind. It
 * does so only in an enabled namespace: anywhere else the new topic would refuse the consumer, and be left behind.
 */
public record AutoCreation(PulsarClientImpl client, TopicName topic, String subscription) {
    /** Gives whether Pulsar was asked, and so whether a second subscribe is worthwhile. It never fails. */
    public CompletableFuture<Boolean> attempt() {
        return knock(Namespaces.probe(topic.getNamespaceObject()))
                .thenCompose(answer -> !answer.contains(Namespaces.ENABLED)
                        ? CompletableFuture.completedFuture(false)
                        : topic.getDomain() == TopicDomain.persistent ? createClassic() : createScalable())
                .orTimeout(client.getConfiguration().getOperationTimeoutMs(), TimeUnit.MILLISECONDS)
                .exceptionally(error -> false);
    }

    /** The lookup makes a partitioned topic. One without partitions is made by its first client. */
    private CompletableFuture<Boolean> createClassic() {
        return LayoutWatch.partitionsOf(client, topic, /* create= */ true)
                .thenCompose(partitions -> partitions > 0
                        ? CompletableFuture.completedFuture(true)
                        : knock(topic).thenApply(refused -> true));
    }

    /** A scalable topic would take the place of a classic one of its name, which is what the caller probably meant. */
    private CompletableFuture<Boolean> createScalable() {
        TopicName classic =
                TopicName.get(TopicDomain.persistent.value(), topic.getNamespaceObject(), topic.getLocalName());
        return LayoutWatch.partitionsOf(client, classic, /* create= */ false)
                .handle((found, error) ->
                        error != null && Errors.toV5(error) instanceof PulsarClientException.NotFoundException)
                .thenCompose(free -> free ? lookUpAndCreate() : CompletableFuture.completedFuture(false));
    }

    /** An error may only mean that another consumer is creating the topic, so any answer is worth a second subscribe. */
    private CompletableFuture<Boolean> lookUpAndCreate() {
        return TopicSnapshot.lookUp(client, topic, /* create= */ true).handle((found, error) -> true);
    }

    private CompletableFuture<String> knock(TopicName door) {
        return LinkConsumer.knock(client, door.toString(), /* create= */ true, subscription, Map.of(), Map.of());
    }
}
