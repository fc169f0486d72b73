package io.entrybuckets.quorum.internal.pulsar;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What clusters must agree on.
 *
 * @param eventMillis 0 for none
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed: a copy of each value would cost too much.
record Content(@Nullable String key, byte[] data, Map<String, String> properties, long eventMillis) {
    private static final int PROPERTY_BYTES = 128;

    /** What it takes on the heap beyond the objects that every message has, about. */
    long bytes() {
        long bytes = data.length + (key == null ? 0 : 2L * key.length());
        for (Map.Entry<String, String> property : properties.entrySet()) {
            bytes += PROPERTY_BYTES
                    + 2L * (property.getKey().length() + property.getValue().length());
        }
        return bytes;
    }
}
