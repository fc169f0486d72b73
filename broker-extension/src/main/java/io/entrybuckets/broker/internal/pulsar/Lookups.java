package io.entrybuckets.broker.internal.pulsar;

import org.apache.pulsar.broker.namespace.LookupOptions;
import org.jspecify.annotations.Nullable;

/** How a route asks Pulsar for a log's owner. */
public final class Lookups {
    private Lookups() {}

    /** With a {@code listener}, the owner's web addresses are those that it advertises under that name. */
    public static LookupOptions options(boolean authoritative, @Nullable String listener) {
        LookupOptions.LookupOptionsBuilder options = LookupOptions.builder().authoritative(authoritative);
        if (listener != null) {
            BrokerVersion.RUNNING.setWebListener(options, listener);
        }
        return options.build();
    }
}
