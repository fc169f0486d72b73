package io.entrybuckets.quorum;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.internal.Durations;
import io.entrybuckets.quorum.internal.pulsar.ClusterTopics;
import io.entrybuckets.quorum.internal.pulsar.PulsarWriter;
import io.entrybuckets.quorum.internal.pulsar.SendLimits;
import io.entrybuckets.quorum.internal.pulsar.SlotStamp;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.schema.Schema;

/**
 * Writes each message to several clusters, stamped so that a {@link QuorumReader} can match the copies. Thread-safe.
 *
 * @param <T> the messages' value
 */
public interface QuorumProducer<T> extends AutoCloseable {

    /**
     * Begins a producer.
     *
     * @param writer 1 to 128 letters, digits and {@code . _ - : @}. A writer that restarts under its name keeps each
     *     key's order; writers that run side by side take different names.
     */
    static <T> Builder<T> builder(Schema<T> schema, Quorum<ClusterTopic> clusters, String writer) {
        return new Builder<>(schema, clusters, writer);
    }

    MessageBuilder<T> newMessage();

    /** For each present cluster, the messages that it has not confirmed and never will. */
    Map<String, Long> missed();

    /** Changes the clusters, for the messages sent from now on. A cluster that leaves still gets what it was due. */
    void reconfigure(Quorum<ClusterTopic> clusters, int acknowledgements) throws PulsarClientException;

    /**
     * Waits until every message is confirmed or has failed, and then until the slower clusters have caught up, but not
     * for one that has been silent for 5 seconds.
     */
    @Override
    void close();

    /** One message. */
    interface MessageBuilder<T> {
        MessageBuilder<T> value(T value);

        /** Messages without a key keep their order among themselves. */
        MessageBuilder<T> key(String key);

        /** Names that start with {@code quorum.} are reserved. */
        MessageBuilder<T> property(String name, String value);

        /** A time after 1970, kept to the millisecond. */
        MessageBuilder<T> eventTime(Instant time);

        /**
         * Completes when enough clusters have stored the message, and fails once they cannot. A message that failed may
         * still be delivered, or show as a gap.
         *
         * <p>The call blocks only while too few clusters have room in their buffers to confirm it, and at most for the
         * send timeout. The future completes on a client's network thread, so do not block in its callbacks.
         */
        CompletableFuture<Receipt> send();
    }

    /** Where a message is in the stream: see {@link QuorumMessage#slot}. */
    record Receipt(WriterSlot slot, long offset) {}

    /** The settings of a producer. */
    final class Builder<T> {
        private static final long MIN_BUFFER_BYTES = 64 << 10;
        private static final Duration MAX_SEND_TIMEOUT = Duration.ofDays(1);

        private final Schema<T> schema;
        private final Quorum<ClusterTopic> clusters;
        private final String writer;
        private int acknowledgements;
        private long bufferBytes = 32 << 20;
        private Duration sendTimeout = Duration.ofSeconds(30);

        private Builder(Schema<T> schema, Quorum<ClusterTopic> clusters, String writer) {
            this.schema = requireNonNull(schema, "schema");
            this.clusters = ClusterTopics.distinct(clusters);
            this.writer = SlotStamp.checkWriter(writer);
            acknowledgements = clusters.threshold();
        }

        /**
         * The clusters that must store a message before it is confirmed: T by default and at least, and T + F if it
         * must survive F liars among them.
         */
        public Builder<T> acknowledgements(int count) {
            acknowledgements = PulsarWriter.checkAcknowledgements(clusters, count);
            return this;
        }

        /**
         * What each cluster may have unconfirmed before it misses messages; 32 MiB by default. A message counts with
         * its size and 1 KiB.
         */
        public Builder<T> bufferBytes(long bytes) {
            if (bytes < MIN_BUFFER_BYTES) {
                throw new IllegalArgumentException(
                        "bufferBytes must be at least " + MIN_BUFFER_BYTES + ", not " + bytes);
            }
            bufferBytes = bytes;
            return this;
        }

        /** Limits each of a message's waits: for room, for a connection, and for a receipt; 30 seconds by default. */
        public Builder<T> sendTimeout(Duration time) {
            if (time.compareTo(MAX_SEND_TIMEOUT) > 0) {
                throw new IllegalArgumentException("sendTimeout must be at most a day, not " + time);
            }
            sendTimeout = Durations.positive("sendTimeout", time);
            return this;
        }

        /** Returns at once, and connects in the background, so that a dead cluster holds up nothing. */
        public QuorumProducer<T> create() {
            return PulsarWriter.start(
                    schema, writer, clusters, acknowledgements, new SendLimits(bufferBytes, sendTimeout));
        }
    }
}
