package io.entrybuckets.quorum.internal.pulsar;

import io.entrybuckets.quorum.QuorumProducer;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.jspecify.annotations.Nullable;

/** One message on its way to the clusters, and the count of their answers. The writer's lock guards the count. */
final class Outgoing {
    /** What Pulsar's producer counts for a pending message, beside its value. */
    private static final int MESSAGE_BYTES = 1_024;

    final SlotStamp stamp;
    final Content content;
    final long queuedAtNanos;
    final CompletableFuture<QuorumProducer.Receipt> future = new CompletableFuture<>();
    private final int needed;
    private int unanswered;
    private int stored;
    private boolean decided;

    Outgoing(SlotStamp stamp, Content content, long queuedAtNanos, int clusters, int needed) {
        this.stamp = stamp;
        this.content = content;
        this.queuedAtNanos = queuedAtNanos;
        this.unanswered = clusters;
        this.needed = needed;
    }

    static long bytesOf(Content content) {
        return MESSAGE_BYTES + content.bytes();
    }

    /** Counts one cluster's answer. If that decides the message, returns what tells the application. */
    Optional<Runnable> answer(String cluster, @Nullable Throwable failure) {
        unanswered--;
        stored += failure == null ? 1 : 0;
        if (decided || (stored < needed && stored + unanswered >= needed)) {
            return Optional.empty();
        }
        decided = true;
        if (failure == null) {
            return Optional.of(() -> future.complete(new QuorumProducer.Receipt(stamp.slot(), stamp.offset())));
        }
        String problem = "Offset %d of %s cannot get its %d acknowledgements. The last cluster to fail was %s: %s"
                .formatted(stamp.offset(), stamp.slot(), needed, cluster, failure.getMessage());
        return Optional.of(() -> future.completeExceptionally(new PulsarClientException(problem, failure)));
    }

    CompletableFuture<MessageId> sendTo(Producer<byte[]> producer) {
        var message = producer.async()
                .newMessage()
                .key(Slots.routingKey(stamp.slot().index()))
                .value(content.data())
                .properties(content.properties())
                .property(SlotStamp.PROPERTY, stamp.format());
        if (content.key() != null) {
            message.property(SlotStamp.KEY_PROPERTY, content.key());
        }
        if (content.eventMillis() > 0) {
            message.eventTime(Instant.ofEpochMilli(content.eventMillis()));
        }
        return message.send();
    }
}
