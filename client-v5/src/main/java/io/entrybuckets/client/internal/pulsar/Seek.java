package io.entrybuckets.client.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.ParentsFirst;
import io.entrybuckets.proto.internal.wire.Identity;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.SubscriptionInitialPosition;
import org.apache.pulsar.client.impl.conf.ConsumerConfigurationData;

/**
 * Moves a subscription with Pulsar's own seek, which needs no more than the permission to consume. It ends each
 * segment's dispatcher, and the next one starts a new incarnation, in which nothing from before counts.
 */
record Seek(Function<Consumer<?>, CompletableFuture<Void>> command) {
    static final Seek EARLIEST = new Seek(consumer -> consumer.seekAsync(MessageId.earliest));
    static final Seek LATEST = new Seek(consumer -> consumer.seekAsync(MessageId.latest));

    static Seek to(Instant publishTime) {
        return new Seek(consumer -> consumer.seekAsync(publishTime.toEpochMilli()));
    }

    CompletableFuture<Void> apply(Subscriber<?> subscriber, Layout layout, Map<Long, String> names) {
        return ParentsFirst.run(layout, id -> move(subscriber, requireNonNull(names.get(id))))
                .thenAccept(moved -> {});
    }

    /** A consumer of its own, which never reports and so owns nothing: the member may have none on this segment. */
    private CompletableFuture<Void> move(Subscriber<?> subscriber, String segment) {
        ConsumerConfigurationData<byte[]> conf = new ConsumerConfigurationData<>();
        conf.getTopicNames().add(segment);
        conf.setSubscriptionName(subscriber.options.subscription());
        conf.setConsumerName(subscriber.options.consumerName());
        conf.setSubscriptionInitialPosition(SubscriptionInitialPosition.Earliest);
        conf.setStartPaused(true);
        conf.getProperties()
                .putAll(new Identity(subscriber.instance, subscriber.instance, Identity.Role.DATA, false)
                        .toProperties());
        return subscriber
                .client
                .subscribeSegmentAsync(conf, Schema.BYTES)
                .thenCompose(consumer -> command.apply(consumer)
                        .handle((done, error) -> consumer.closeAsync()
                                .thenCompose(closed -> error == null
                                        ? CompletableFuture.<Void>completedFuture(null)
                                        : CompletableFuture.failedFuture(error)))
                        .thenCompose(Function.identity()));
    }
}
