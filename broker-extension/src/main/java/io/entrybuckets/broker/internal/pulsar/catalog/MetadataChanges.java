package io.entrybuckets.broker.internal.pulsar.catalog;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.entrybuckets.proto.internal.Time;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.metadata.api.MetadataStore;
import org.apache.pulsar.metadata.api.Notification;
import org.apache.pulsar.metadata.api.NotificationType;
import org.apache.pulsar.metadata.api.extended.MetadataStoreExtended;

/**
 * Passes on the changes to some nodes of the broker's metadata stores, from one listener on each. A store tells nothing
 * of what happened while it was out of reach, so on its return every node counts as changed.
 */
public final class MetadataChanges {
    /** Pulsar does not follow the session of a separate configuration store, so there a gap goes unannounced. */
    private static final int BLIND_CHECK_SECONDS = 30;

    /** Guarded by this. */
    private final SetMultimap<String, Runnable> watchers = HashMultimap.create();

    private final PartitionDeletions deletions = new PartitionDeletions();
    private final Consumer<String> onCreated;

    /** {@code onCreated} gets the path of every new node. */
    public MetadataChanges(Consumer<String> onCreated) {
        this.onCreated = onCreated;
    }

    /** {@code listen} adds a listener to a store for good. */
    public void start(PulsarService pulsar, BiConsumer<MetadataStore, Consumer<Notification>> listen) {
        Stream.of(pulsar.getLocalMetadataStore(), pulsar.getConfigurationMetadataStore())
                .distinct()
                .forEach(store -> listen.accept(store, this::onNotification));
        deletions.listenFrom(System.currentTimeMillis());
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
            deletions.listenFrom(event.isConnected() ? System.currentTimeMillis() : Time.NEVER);
            if (event.isConnected()) {
                catchUp();
            }
        });
    }

    PartitionDeletions deletions() {
        return deletions;
    }

    private void catchUp() {
        allWatchers().forEach(Runnable::run);
    }

    private synchronized Set<Runnable> allWatchers() {
        return Set.copyOf(watchers.values());
    }

    public synchronized void add(List<String> paths, Runnable onChange) {
        paths.forEach(path -> watchers.put(path, onChange));
    }

    public synchronized void remove(List<String> paths, Runnable onChange) {
        paths.forEach(path -> watchers.remove(path, onChange));
    }

    private void onNotification(Notification notification) {
        if (notification.getType() == NotificationType.Created) {
            onCreated.accept(notification.getPath());
        } else if (notification.getType() == NotificationType.Deleted) {
            deletions.onNodeDeleted(notification.getPath(), System.currentTimeMillis());
        }
        if (notification.getType() != NotificationType.ChildrenChanged) {
            watchersOf(notification.getPath()).forEach(Runnable::run);
        }
    }

    private synchronized List<Runnable> watchersOf(String path) {
        return List.copyOf(watchers.get(path));
    }
}
