package io.entrybuckets.proto.internal.entry;

import io.entrybuckets.proto.HashRange;
import org.apache.pulsar.common.api.proto.MessageMetadata;

/** The part of {@link Stamps} that needs Pulsar 5's metadata, and so must stay out of a Pulsar 4 broker's way. */
public final class Pulsar5Stamps {
    private Pulsar5Stamps() {}

    /** As {@link Stamps#read}, without parsing the metadata a second time. */
    public static HashRange of(MessageMetadata entry) {
        return Stamps.of(
                entry,
                entry.hasEntryHashMin() ? entry.getEntryHashMin() : -1,
                entry.hasEntryHashMax() ? entry.getEntryHashMax() : -1);
    }
}
