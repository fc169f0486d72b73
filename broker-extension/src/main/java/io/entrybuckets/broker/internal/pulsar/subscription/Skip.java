package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.proto.internal.Offset;

/**
 * An operator's wish to discard one message.
 *
 * @param key all 32 bits of its key's hash
 * @param after the point that follows it
 */
public record Skip(int key, Offset message, Offset after, Kind kind) {
    /** Where the message waits. */
    public enum Kind {
        /** It is the first of its lane. */
        LANE,
        /** A key that is behind waits at it. */
        BEHIND,
        /** A stock consumer has it. */
        PART
    }
}
