package io.entrybuckets.client.internal.pulsar.consumer;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.internal.pulsar.link.LinkConsumer;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.ParentsFirst;
import io.entrybuckets.proto.internal.wire.Identity;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.MessageId;
import org.jspecify.annotations.Nullable;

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

    CompletableFuture<Void> apply(Subscriber<?> subscriber, Layout layout, Map<Long, String> names, Births births) {
        return ParentsFirst.run(layout, id -> move(subscriber, requireNonNull(names.get(id)), births.expected(id)))
                .thenAccept(moved -> {});
    }

    /** With a consumer of its own, since the member may have none on this segment. */
    private CompletableFuture<Void> move(Subscriber<?> subscriber, String segment, @Nullable String birth) {
        Identity identity = new Identity(subscriber.instance, subscriber.instance, Identity.Role.DATA, false);
        LinkConsumer<?> consumer =
                LinkConsumer.openForSeek(subscriber.client, subscriber.options, segment, identity, birth);
        CompletableFuture<Void> moved = consumer.subscribeFuture().thenCompose(command);
        // The seek has disconnected it, so it may be subscribing again just now.
        return moved.handle((done, error) -> consumer.closeOnceSubscribed())
                .thenCompose(Function.identity())
                .thenCompose(closed -> moved);
    }
}
