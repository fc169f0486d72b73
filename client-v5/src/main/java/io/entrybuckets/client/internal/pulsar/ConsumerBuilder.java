package io.entrybuckets.client.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.wire.Identity;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.RandomStringUtils;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.PulsarClientException.InvalidConfigurationException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.StreamConsumerBuilder;
import org.apache.pulsar.client.api.v5.config.ConsumerEncryptionPolicy;
import org.apache.pulsar.client.api.v5.config.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.client.impl.v5.V5Interop;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/** Collects a consumer's options, with stock's defaults. One that we cannot honour throws: none is ignored. */
final class ConsumerBuilder<T> implements StreamConsumerBuilder<T> {
    private static final Duration MAX_ACK_GROUP_TIME = Duration.ofHours(1);

    private final Client client;
    private final Schema<T> schema;
    private final Map<String, String> properties = new HashMap<>();
    private Map<String, String> subscriptionProperties = Map.of();
    private String topic = "";
    private String subscription = "";
    private String consumerName = "";
    private SubscriptionInitialPosition position = SubscriptionInitialPosition.LATEST;
    private Duration ackGroupTime = Duration.ofMillis(100);

    ConsumerBuilder(Client client, Schema<T> schema) {
        this.client = client;
        this.schema = requireNonNull(schema, "schema");
    }

    @Override
    public StreamConsumer<T> subscribe() throws PulsarClientException {
        CompletableFuture<StreamConsumer<T>> subscribing = subscribeAsync();
        try {
            return Errors.await(subscribing);
        } finally {
            subscribing.cancel(false);
        }
    }

    @Override
    public CompletableFuture<StreamConsumer<T>> subscribeAsync() {
        ConsumerOptions<T> options;
        try {
            options = options();
        } catch (InvalidConfigurationException e) {
            return CompletableFuture.failedFuture(e);
        }
        CompletableFuture<StreamConsumer<T>> result = new CompletableFuture<>();
        client.join(options).whenComplete((member, error) -> {
            if (error != null) {
                result.completeExceptionally(Errors.toV5(error));
            } else if (!result.complete(new BucketConsumer<>(options, member))) {
                // The caller has given up. A member that nobody receives from would hold its ranges for ever.
                member.close();
            }
        });
        return result;
    }

    private ConsumerOptions<T> options() throws InvalidConfigurationException {
        if (topic.isBlank()) {
            throw new InvalidConfigurationException("A topic is required: call topic(name)");
        } else if (subscription.isBlank()) {
            throw new InvalidConfigurationException("A subscription name is required: call subscriptionName(name)");
        }
        return new ConsumerOptions<>(
                topicName(),
                subscription,
                consumerName.isEmpty()
                        ? "v5-stream-" + RandomStringUtils.insecure().nextAlphanumeric(8)
                        : consumerName,
                V5Interop.toV4Schema(schema),
                position == SubscriptionInitialPosition.LATEST,
                ackGroupTime.toMillis(),
                Map.copyOf(properties),
                subscriptionProperties);
    }

    private TopicName topicName() throws InvalidConfigurationException {
        TopicName name;
        try {
            name = TopicName.get(topic);
        } catch (IllegalArgumentException e) {
            throw new InvalidConfigurationException("'" + topic + "' is not a topic name: " + e.getMessage());
        }
        if (name.getDomain() != TopicDomain.topic && topic.contains("://")) {
            throw new InvalidConfigurationException(topic
                    + " is not a scalable topic, and entry-buckets supports no other kind yet. Use a topic:// name");
        }
        return TopicName.get(TopicDomain.topic.value(), name.getNamespaceObject(), name.getLocalName());
    }

    @Override
    public StreamConsumerBuilder<T> topic(@Nullable String name) {
        topic = Objects.toString(name, "");
        return this;
    }

    @Override
    public StreamConsumerBuilder<T> subscriptionName(@Nullable String name) {
        subscription = Objects.toString(name, "");
        return this;
    }

    @Override
    public StreamConsumerBuilder<T> consumerName(@Nullable String name) {
        consumerName = Objects.toString(name, "");
        return this;
    }

    @Override
    public StreamConsumerBuilder<T> subscriptionProperties(Map<String, String> values) {
        subscriptionProperties = Map.copyOf(values);
        return this;
    }

    @Override
    public StreamConsumerBuilder<T> subscriptionInitialPosition(SubscriptionInitialPosition initial) {
        position = requireNonNull(initial, "position");
        return this;
    }

    @Override
    public StreamConsumerBuilder<T> acknowledgmentGroupTime(Duration delay) {
        if (delay.isNegative() || delay.compareTo(MAX_ACK_GROUP_TIME) > 0) {
            throw new IllegalArgumentException("acknowledgmentGroupTime must be from 0 to 1 hour, but is " + delay);
        }
        ackGroupTime = delay;
        return this;
    }

    @Override
    public StreamConsumerBuilder<T> property(String key, String value) {
        if (key.startsWith(Identity.PREFIX)) {
            throw new IllegalArgumentException(
                    "Properties that start with " + Identity.PREFIX + " are reserved. Rename " + key);
        }
        properties.put(key, requireNonNull(value, "value"));
        return this;
    }

    @Override
    public StreamConsumerBuilder<T> properties(Map<String, String> values) {
        values.forEach(this::property);
        return this;
    }

    @Override
    public StreamConsumerBuilder<T> readCompacted(boolean readCompacted) {
        if (readCompacted) {
            throw Errors.notSupported("readCompacted(true)");
        }
        return this;
    }

    @Override
    public StreamConsumerBuilder<T> namespace(String namespace) {
        throw Errors.notSupported("namespace(...)");
    }

    @Override
    public StreamConsumerBuilder<T> namespace(String namespace, Map<String, String> propertyFilters) {
        throw Errors.notSupported("namespace(...)");
    }

    @Override
    public StreamConsumerBuilder<T> encryptionPolicy(ConsumerEncryptionPolicy policy) {
        throw Errors.notSupported("encryptionPolicy(...)");
    }
}
