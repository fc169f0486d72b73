package io.entrybuckets.client.internal.pulsar.link;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.SubscriptionMode;
import org.apache.pulsar.client.api.SubscriptionType;
import org.apache.pulsar.client.impl.ConsumerImpl;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.client.impl.conf.ConsumerConfigurationData;

/**
 * A consumer that every broker refuses once it has the topic. Pulsar's own ways to subscribe would look up partitions
 * first, and so might create some for a probe.
 */
public final class Knock extends ConsumerImpl<byte[]> {
    private Knock(PulsarClientImpl client, ConsumerConfigurationData<byte[]> conf, boolean create) {
        super(
                client,
                conf.getSingleTopic(),
                conf,
                client.externalExecutorProvider(),
                -1,
                false,
                false,
                new CompletableFuture<>(),
                null,
                0,
                Schema.BYTES,
                null,
                create);
    }

    /** Gives the refusal's text. With {@code create}, Pulsar makes a missing topic if its policy allows that. */
    public static CompletableFuture<String> at(
            PulsarClientImpl client,
            String topic,
            boolean create,
            String subscription,
            Map<String, String> properties,
            Map<String, String> subscriptionProperties) {
        ConsumerConfigurationData<byte[]> conf = new ConsumerConfigurationData<>();
        conf.getTopicNames().add(topic);
        conf.setSubscriptionName(subscription);
        conf.getProperties().putAll(properties);
        conf.setSubscriptionProperties(subscriptionProperties);
        conf.setSubscriptionMode(SubscriptionMode.NonDurable);
        conf.setSubscriptionType(SubscriptionType.Shared);
        conf.setReadCompacted(true);
        return new Knock(client, conf, create)
                .subscribeFuture()
                .thenCompose(admitted -> admitted.closeAsync())
                .handle((closed, refusal) -> String.valueOf(refusal));
    }
}
