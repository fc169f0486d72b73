package io.entrybuckets.client.internal.pulsar;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.StringUtils;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageBuilder;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/** Publishes the messages that have failed too often. Its producer is made for the first of them. */
final class DeadLetters {
    private static final int MAX_ERROR_CHARS = 1_000;

    private final PulsarClient client;
    private final ConsumerOptions.DeadLetter policy;
    private final String subscription;

    /** Guarded by this. */
    private @Nullable CompletableFuture<Producer<byte[]>> producer;

    DeadLetters(PulsarClient client, ConsumerOptions.DeadLetter policy, String subscription) {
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
        MessageBuilder<byte[]> letter = Errors.await(producer())
                .newMessage()
                .value(message.data())
                .properties(message.properties())
                .property("REAL_TOPIC", origin.toString())
                .property("REAL_SUBSCRIPTION", subscription)
                .property("ORIGIN_MESSAGE_ID", message.id().toString())
                .property("ATTEMPTS", Integer.toString(failures))
                .property("ERROR", StringUtils.abbreviate(Objects.toString(cause, ""), MAX_ERROR_CHARS));
        message.key().ifPresent(letter::key);
        message.eventTime().ifPresent(letter::eventTime);
        letter.send();
    }

    synchronized void close() {
        if (producer != null) {
            producer.thenAccept(made -> made.async().close());
        }
    }

    private synchronized CompletableFuture<Producer<byte[]>> producer() {
        if (producer == null || producer.isCompletedExceptionally()) {
            producer = client.newProducer(Schema.bytes())
                    .topic(policy.topic().toString())
                    .createAsync();
        }
        return producer;
    }
}
