package io.entrybuckets.admin.internal.pulsar.letters;

import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Failure.Kind;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.ConsumerCryptoFailureAction;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.MessagePayload;
import org.apache.pulsar.client.api.MessagePayloadContext;
import org.apache.pulsar.client.api.MessagePayloadProcessor;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.SubscriptionInitialPosition;
import org.apache.pulsar.client.impl.MessageImpl;
import org.apache.pulsar.client.impl.conf.ConsumerConfigurationData;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.scalable.ScalableTopicConstants;
import org.jspecify.annotations.Nullable;

/**
 * The letters that wait in one log. Only a consumer of the subscription learns which are acknowledged. An exclusive one
 * gets them all and in order, and keeps a second replay out.
 */
final class LogBacklog {
    static final String SUBSCRIPTION = "dead-letters";

    /** An entry may have megabytes, and pulsar-admin has a small heap. */
    private static final int PREFETCHED_ENTRIES = 2;

    private static final int IDLE_MILLIS = 500;

    /** Hands over each entry as one message, and gives back the permits that the rest of a batch has cost. */
    private static final class WholeEntries implements MessagePayloadProcessor {
        @Override
        public <T> void process(
                MessagePayload payload,
                MessagePayloadContext context,
                Schema<T> schema,
                java.util.function.Consumer<Message<T>> receiver) {
            receiver.accept(context.asSingleMessage(payload, schema));
            for (int i = 1; i < context.getNumMessages(); i++) {
                receiver.accept(null);
            }
        }
    }

    final Logs.Log log;
    private final Connection connection;
    private final Logs topic;
    private final Consumer<byte[]> consumer;
    private final MessageId end;
    private final Map<String, Letter> unfinished = new LinkedHashMap<>();

    /** How many entries it may still take. */
    private long wanted;

    private long unacknowledged;
    private MessageId position = MessageId.earliest;
    private @Nullable Letter head;

    /** It reads so many entries at most, and none after the end. */
    LogBacklog(Connection connection, Logs topic, Logs.Log log, long entries, MessageId end) throws Failure {
        this.connection = connection;
        this.topic = topic;
        this.log = log;
        this.end = end;
        wanted = entries;
        ConsumerConfigurationData<byte[]> conf = new ConsumerConfigurationData<>();
        conf.getTopicNames().add(log.name());
        conf.setSubscriptionName(SUBSCRIPTION);
        conf.setSubscriptionInitialPosition(SubscriptionInitialPosition.Earliest);
        conf.setReceiverQueueSize(PREFETCHED_ENTRIES);
        conf.setPayloadProcessor(new WholeEntries());
        conf.setCryptoFailureAction(ConsumerCryptoFailureAction.CONSUME);
        conf.setAckReceiptEnabled(true);
        conf.setAcknowledgementsGroupTimeMicros(0);
        // Without it, Pulsar keeps a consumer off the partitions of a migrated topic.
        conf.getProperties().put(ScalableTopicConstants.V5_MANAGED_METADATA_KEY, "true");
        consumer = connection.await(
                connection.client().subscribeSegmentAsync(conf, Schema.BYTES),
                "consume the letters of " + topic.topic());
    }

    /** Closes this one, and returns one that reads the same entries again. */
    LogBacklog again() throws Failure {
        connection.await(consumer.closeAsync(), "leave " + log.name());
        return new LogBacklog(connection, topic, log, unacknowledged, position);
    }

    /** Returns the next letter, and leaves it the next. Those that lack a chunk come last. */
    @Nullable
    Letter peek() throws Failure {
        while (head == null) {
            MessageImpl<byte[]> entry = receive();
            if (entry == null) {
                head = unfinished.keySet().stream()
                        .findFirst()
                        .map(unfinished::remove)
                        .orElse(null);
                break;
            }
            MessageMetadata metadata = entry.getMessageBuilder();
            String uuid = Letter.chunksOf(metadata) > 1 && metadata.hasUuid()
                    ? metadata.getUuid()
                    : entry.getMessageId().toString();
            Letter letter = unfinished.computeIfAbsent(uuid, absent -> new Letter(log, entry));
            letter.add(entry);
            head = letter.isWhole() ? unfinished.remove(uuid) : null;
        }
        return head;
    }

    void pop() {
        head = null;
    }

    void acknowledge(Letter letter) throws Failure {
        connection.await(
                consumer.acknowledgeAsync(letter.ids),
                "acknowledge letter " + letter.id() + ", though its copy is stored");
        unacknowledged -= letter.ids.size();
    }

    private @Nullable MessageImpl<byte[]> receive() throws Failure {
        long idleMillis = 0;
        while (wanted > 0) {
            Message<byte[]> entry;
            try {
                entry = consumer.receive(IDLE_MILLIS, TimeUnit.MILLISECONDS);
            } catch (PulsarClientException e) {
                throw new Failure(Kind.FAILED, "Cannot read " + log.name() + " (" + Failure.detail(e) + ").");
            }
            if (entry == null ? isDrained() : entry.getMessageId().compareTo(end) > 0) {
                wanted = 0;
            } else if (entry == null) {
                idleMillis += IDLE_MILLIS;
                if (idleMillis >= connection.broker().timeoutMillis()) {
                    throw new Failure(
                            Kind.TRY_AGAIN,
                            "Letters wait in " + log.name() + ", but its broker sends none: try again.");
                }
            } else if (entry.getMessageId().compareTo(position) > 0) {
                // After a reconnect, the broker sends the earlier ones again.
                position = entry.getMessageId();
                wanted--;
                unacknowledged++;
                return (MessageImpl<byte[]>) entry;
            }
        }
        return null;
    }

    /** A backlog also counts entries that never come, such as markers and letters that expire meanwhile. */
    private boolean isDrained() throws Failure {
        return topic.backlogs(connection.broker(), SUBSCRIPTION).getOrDefault(log.id(), 0L) <= unacknowledged;
    }
}
