package io.entrybuckets.broker.internal.pulsar;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.metadata.api.Notification;
import org.apache.pulsar.metadata.api.NotificationType;

/** Passes on the changes to some nodes of the broker's metadata stores, from one listener on each. */
final class MetadataWatch {
    /** Guarded by this. */
    private final Map<String, Set<Runnable>> watchers = new HashMap<>();

    private final Consumer<String> onCreated;

    /** {@code onCreated} gets the path of every new node. */
    MetadataWatch(Consumer<String> onCreated) {
        this.onCreated = onCreated;
    }

    void start(PulsarService pulsar) {
        Stream.of(pulsar.getLocalMetadataStore(), pulsar.getConfigurationMetadataStore())
                .distinct()
                .forEach(store -> BrokerVersion.RUNNING.listen(store, this::onNotification));
    }

    synchronized void add(List<String> paths, Runnable onChange) {
        paths.forEach(
                path -> watchers.computeIfAbsent(path, first -> new HashSet<>()).add(onChange));
    }

    synchronized void remove(List<String> paths, Runnable onChange) {
        paths.forEach(path -> watchers.computeIfPresent(path, (unused, those) -> {
            those.remove(onChange);
            return those.isEmpty() ? null : those;
        }));
    }

    private void onNotification(Notification notification) {
        if (notification.getType() == NotificationType.Created) {
            onCreated.accept(notification.getPath());
        }
        if (notification.getType() != NotificationType.ChildrenChanged) {
            watchersOf(notification.getPath()).forEach(Runnable::run);
        }
    }

    private synchronized List<Runnable> watchersOf(String path) {
        return List.copyOf(watchers.getOrDefault(path, Set.of()));
    }
}
