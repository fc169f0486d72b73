package io.entrybuckets.client.internal.pulsar;

import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.StringUtils;
import org.apache.pulsar.client.api.TypedMessageBuilder;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageBuilder;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/** Publishes the messages that have failed too often. Its producer is made for the first of them. */
final class DeadLetters {
    private static final int MAX_ERROR_CHARS = 1_000;

    /** A producer of either API: that of v5 cannot reach a topic on Pulsar 4. */
    private interface Outlet {
        void send(Message<?> message, Map<String, String> properties) throws PulsarClientException;

        void close();
    }

    private final Client client;
    private final ConsumerOptions.DeadLetter policy;
    private final String subscription;

    /** Guarded by this. */
    private @Nullable CompletableFuture<Outlet> outlet;

    DeadLetters(Client client, ConsumerOptions.DeadLetter policy, String subscription) {
        this.client = client;
        this.policy = policy;
        this.subscription = subscription;
    }

    boolean isDue(int failures) {
        return failures >= policy.maxAttempts();
    }

    /** Returns once it is stored. The first three properties are named as in Pulsar's own dead letters. */
    void publish(Message<?> message, TopicName origin, int failures, @Nullable Throwable cause)
            throws PulsarClientException {
        Map<String, String> properties = new HashMap<>(message.properties());
        properties.put("REAL_TOPIC", origin.toString());
        properties.put("REAL_SUBSCRIPTION", subscription);
        properties.put("ORIGIN_MESSAGE_ID", message.id().toString());
        properties.put("ATTEMPTS", Integer.toString(failures));
        properties.put("ERROR", StringUtils.abbreviate(Objects.toString(cause, ""), MAX_ERROR_CHARS));
        Errors.await(outlet()).send(message, properties);
    }

    synchronized void close() {
        if (outlet != null) {
            outlet.thenAccept(Outlet::close);
        }
    }

    private synchronized CompletableFuture<Outlet> outlet() {
        if (outlet == null || outlet.isCompletedExceptionally()) {
            String topic = policy.topic().toString();
            outlet = policy.topic().getDomain() == TopicDomain.topic
                    ? client.newProducer(Schema.bytes())
                            .topic(topic)
                            .createAsync()
                            .thenApply(Scalable::new)
                    : client.connections()
                            .newProducer()
                            .topic(topic)
                            .createAsync()
                            .thenApply(Classic::new);
        }
        return outlet;
    }

    private record Scalable(Producer<byte[]> producer) implements Outlet {
        @Override
        public void send(Message<?> message, Map<String, String> properties) throws PulsarClientException {
            MessageBuilder<byte[]> letter =
                    producer.newMessage().value(message.data()).properties(properties);
            message.key().ifPresent(letter::key);
            message.eventTime().ifPresent(letter::eventTime);
            letter.send();
        }

        @Override
        public void close() {
            producer.async().close();
        }
    }

    private record Classic(org.apache.pulsar.client.api.Producer<byte[]> producer) implements Outlet {
        @Override
        public void send(Message<?> message, Map<String, String> properties) throws PulsarClientException {
            TypedMessageBuilder<byte[]> letter =
                    producer.newMessage().value(message.data()).properties(properties);
            message.key().ifPresent(letter::key);
            message.eventTime().map(Instant::toEpochMilli).ifPresent(letter::eventTime);
            Errors.await(letter.sendAsync());
        }

        @Override
        public void close() {
            producer.closeAsync();
        }
    }
}
