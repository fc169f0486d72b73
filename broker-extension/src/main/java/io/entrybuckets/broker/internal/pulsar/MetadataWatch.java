package io.entrybuckets.broker.internal.pulsar;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.metadata.api.Notification;
import org.apache.pulsar.metadata.api.NotificationType;
import org.apache.pulsar.metadata.api.extended.MetadataStoreExtended;

/**
 * Passes on the changes to some nodes of the broker's metadata stores, from one listener on each. A store tells nothing
 * of what happened while it was out of reach, so on its return every node counts as changed.
 */
final class MetadataWatch {
    /** Pulsar does not follow the session of a separate configuration store, so there a gap goes unannounced. */
    private static final int BLIND_CHECK_SECONDS = 30;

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
        listenToSession(pulsar.getLocalMetadataStore());
        if (!pulsar.getLocalMetadataStore().equals(pulsar.getConfigurationMetadataStore())) {
            pulsar.getExecutor()
                    .scheduleWithFixedDelay(this::catchUp, BLIND_CHECK_SECONDS, BLIND_CHECK_SECONDS, TimeUnit.SECONDS);
        }
    }

    /** Pulsar 4 has no other form. */
    @SuppressWarnings("deprecation")
    private void listenToSession(MetadataStoreExtended store) {
        store.registerSessionListener(event -> {
            if (event.isConnected()) {
                catchUp();
            }
        });
    }

    private void catchUp() {
        allWatchers().forEach(Runnable::run);
    }

    private synchronized Set<Runnable> allWatchers() {
        return watchers.values().stream().flatMap(Set::stream).collect(Collectors.toSet());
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
