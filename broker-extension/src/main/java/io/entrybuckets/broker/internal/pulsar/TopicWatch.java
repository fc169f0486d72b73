package io.entrybuckets.broker.internal.pulsar;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows a topic's metadata: its layout, whether it is enabled, and whether it still exists. Owned by the loop. */
final class TopicWatch {
    private static final Logger LOG = LoggerFactory.getLogger(TopicWatch.class);
    private static final int RETRY_MILLIS = 500;

    private final Plugin plugin;
    private final TopicName topic;
    private final EventLoop loop;
    private final Consumer<Optional<TopicLayout>> listener;
    private final List<String> paths;
    private final Runnable onChange;

    /** One read at a time, so that answers cannot overtake each other. */
    private boolean reading;

    private boolean stale;

    TopicWatch(Plugin plugin, TopicName topic, EventLoop loop, Consumer<Optional<TopicLayout>> listener) {
        this.plugin = plugin;
        this.topic = topic;
        this.loop = loop;
        this.listener = listener;
        paths = plugin.topics().pathsOf(topic);
        onChange = () -> loop.execute(this::read);
    }

    void start() {
        plugin.metadata().add(paths, onChange);
        read();
    }

    void close() {
        plugin.metadata().remove(paths, onChange);
    }

    private void read() {
        stale = reading;
        if (!reading) {
            reading = true;
            plugin.topics().read(topic).whenComplete((found, error) -> loop.execute(() -> onRead(found, error)));
        }
    }

    private void onRead(Optional<TopicLayout> found, @Nullable Throwable error) {
        reading = false;
        if (error != null) {
            LOG.warn("[{}] Cannot read the topic's layout, and will try again: {}", topic, error.toString());
            CompletableFuture.delayedExecutor(RETRY_MILLIS, TimeUnit.MILLISECONDS, loop)
                    .execute(this::read);
        } else if (stale) {
            read();
        } else {
            listener.accept(found);
        }
    }
}
