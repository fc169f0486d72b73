package io.entrybuckets.quorum;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.internal.Durations;
import io.entrybuckets.quorum.internal.pulsar.ClusterTopics;
import io.entrybuckets.quorum.internal.pulsar.Positions;
import io.entrybuckets.quorum.internal.pulsar.PulsarReader;
import io.entrybuckets.quorum.internal.slots.Limits;
import java.time.Duration;
import java.util.Optional;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Reads what {@link QuorumProducer}s wrote to several clusters, and hands over each message once a threshold of the
 * clusters agree on it. One writer's messages of one key come in the order in which it sent them.
 *
 * <p>Thread-safe. A subscription has one reader at a time.
 *
 * @param <T> the messages' value
 */
public interface QuorumReader<T> extends AutoCloseable {

    /**
     * Begins a reader.
     *
     * @param subscription the stream subscription on each cluster. A new one starts at the earliest message.
     */
    static <T> Builder<T> builder(Schema<T> schema, Quorum<ClusterTopic> clusters, String subscription) {
        return new Builder<>(schema, clusters, subscription);
    }

    /** Waits for the next message or event. */
    QuorumEvent<T> receive() throws PulsarClientException;

    /** Returns the next message or event, or null if none came in time. Zero or less does not wait. */
    @Nullable
    QuorumEvent<T> receive(Duration timeout) throws PulsarClientException;

    /** Covers every message received so far. A reader that starts from it repeats none of them, and loses no other. */
    QuorumCheckpoint checkpoint();

    /**
     * Lets the clusters drop every message received so far. Call it also when nothing more comes: after a split, a
     * cluster goes on only once the parent segment is acknowledged.
     */
    void acknowledge();

    /**
     * Lets the clusters drop what a checkpoint covers. Store the checkpoint first.
     *
     * @throws IllegalArgumentException if it is not an object that this reader's {@link #checkpoint} returned
     */
    void acknowledge(QuorumCheckpoint checkpoint);

    /**
     * Adds, removes and replaces clusters, and changes the threshold, at once. A cluster that leaves takes its votes with it, and a lower threshold has the waiting messages read again. A {@link QuorumEvent.Configured} marks the place in the stream.
     */
    void reconfigure(Quorum<ClusterTopic> clusters) throws PulsarClientException;

    /** Closes the consumers, and waits up to 5 seconds for that. It acknowledges nothing more. */
    @Override
    void close();

    /** The settings of a reader. */
    final class Builder<T> {
        private static final long MIN_MEMORY_BYTES = 1 << 20;

        private final Schema<T> schema;
        private final Quorum<ClusterTopic> clusters;
        private final String subscription;
        private Optional<Positions> start = Optional.empty();
        private long memoryBytes = 128 << 20;
        private Duration stallAfter = Duration.ofSeconds(10);
        private Optional<Duration> giveUpAfter = Optional.empty();

        private Builder(Schema<T> schema, Quorum<ClusterTopic> clusters, String subscription) {
            if (subscription.isBlank()) {
                throw new IllegalArgumentException("The subscription needs a name");
            }
            this.schema = requireNonNull(schema, "schema");
            this.clusters = ClusterTopics.distinct(clusters);
            this.subscription = subscription;
        }

        /** Resumes exactly. Without it the reader resumes from the acknowledgements, which may repeat messages. */
        public Builder<T> startFrom(QuorumCheckpoint checkpoint) {
            start = Optional.of(Positions.of(checkpoint));
            return this;
        }

        /** The budget for what the reader holds, beside what Pulsar's consumers prefetch; 128 MiB by default. */
        public Builder<T> memoryBytes(long bytes) {
            if (bytes < MIN_MEMORY_BYTES) {
                throw new IllegalArgumentException(
                        "memoryBytes must be at least " + MIN_MEMORY_BYTES + ", not " + bytes);
            }
            memoryBytes = bytes;
            return this;
        }

        /** The wait that makes a {@link QuorumEvent.Stall}; 10 seconds by default. */
        public Builder<T> stallAfter(Duration time) {
            stallAfter = Durations.positive("stallAfter", time);
            return this;
        }

        /**
         * Lets the reader skip a message that too few clusters agree on, once those that may still have it have been
         * silent for this long. That can lose a confirmed message. By default the reader waits for them, and repeats a
         * {@link QuorumEvent.Stall}.
         *
         * <p>Keep it above twice the writers' send timeout plus the difference between the clocks. A cluster that may be
         * waiting for an acknowledgement gets up to ten times as long.
         */
        public Builder<T> giveUpAfter(Duration time) {
            giveUpAfter = Optional.of(Durations.positive("giveUpAfter", time));
            return this;
        }

        /** Returns at once, and subscribes in the background, so that a dead cluster holds up nothing. */
        public QuorumReader<T> create() {
            Limits limits = Limits.of(memoryBytes, stallAfter.toMillis(), giveUpAfter.map(Duration::toMillis));
            return PulsarReader.start(schema, clusters, subscription, limits, start);
        }
    }
}
