package io.entrybuckets.broker.internal.pulsar;

import java.util.List;
import org.apache.pulsar.metadata.api.MetadataStore;

/** Calls back when a subscription's {@link Registration}, once seen, has been deleted. */
final class RegistrationWatch {
    private final MetadataWatch metadata;
    private final MetadataStore store;
    private final String path;
    private final Runnable onDeleted;
    private final Runnable onChange = this::read;

    /** A migrated topic has none at first, and the empty node that stock consumers leave is none either. */
    private volatile boolean seen;

    RegistrationWatch(MetadataWatch metadata, MetadataStore store, String path, Runnable onDeleted) {
        this.metadata = metadata;
        this.store = store;
        this.path = path;
        this.onDeleted = onDeleted;
    }

    void start() {
        metadata.add(List.of(path), onChange);
        read();
    }

    void close() {
        metadata.remove(List.of(path), onChange);
    }

    /** A read fails when the store is out of reach, and its return is a change too. */
    private void read() {
        boolean seenBefore = seen;
        store.sync(path).thenCompose(synced -> store.get(path)).thenAccept(node -> {
            if (node.isPresent() && node.get().getValue().length > 0) {
                seen = true;
            } else if (node.isEmpty() && seenBefore) {
                onDeleted.run();
            } else if (node.isEmpty() && seen) {
                // Two answers have crossed, and either may be the newer.
                read();
            }
        });
    }
}
