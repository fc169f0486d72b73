package io.entrybuckets.broker.internal.pulsar;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.resources.ScalableTopicMetadata;
import org.apache.pulsar.broker.resources.ScalableTopicResources;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.metadata.api.Notification;
import org.apache.pulsar.metadata.api.NotificationType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows a scalable topic's metadata: its layout, whether it is enabled, and whether it still exists. */
final class TopicWatch implements ScalableTopicResources.MetadataPathListener {
    private static final Logger LOG = LoggerFactory.getLogger(TopicWatch.class);
    private static final int RETRY_MILLIS = 500;

    private final ScalableTopicResources resources;
    private final TopicName topic;
    private final EventLoop loop;
    private final Consumer<Optional<ScalableTopicMetadata>> listener;

    /** One read at a time, so that answers cannot overtake each other. */
    private boolean reading;

    private boolean stale;

    TopicWatch(
            PulsarService pulsar, TopicName topic, EventLoop loop, Consumer<Optional<ScalableTopicMetadata>> listener) {
        this.resources = pulsar.getPulsarResources().getScalableTopicResources();
        this.topic = topic;
        this.loop = loop;
        this.listener = listener;
    }

    void start() {
        resources.registerPathListener(this);
        read();
    }

    void close() {
        resources.deregisterPathListener(this);
    }

    @Override
    public String getMetadataPath() {
        return resources.topicPath(topic);
    }

    @Override
    public void onNotification(Notification notification) {
        if (notification.getType() != NotificationType.ChildrenChanged) {
            loop.execute(this::read);
        }
    }

    private void read() {
        stale = reading;
        if (!reading) {
            reading = true;
            resources
                    .getScalableTopicMetadataAsync(topic, true)
                    .whenComplete((found, error) -> loop.execute(() -> onRead(found, error)));
        }
    }

    private void onRead(Optional<ScalableTopicMetadata> found, @Nullable Throwable error) {
        reading = false;
        if (error != null) {
            LOG.warn("[{}] Cannot read the topic's layout, and will try again: {}", topic, error.toString());
            CompletableFuture.delayedExecutor(RETRY_MILLIS, TimeUnit.MILLISECONDS, loop)
                    .execute(this::read);
        } else if (stale) {
            read();
        } else {
            listener.accept(found.filter(metadata -> !metadata.isDeleted()));
        }
    }
}
