package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.proto.internal.Offset;

/**
 * An operator's wish to discard one message.
 *
 * @param key all 32 bits of its key's hash
 * @param after the point that follows it
 * @param behind whether a key that is behind waits at it. If not, it is the first of its lane
 */
public record Skip(int key, Offset message, Offset after, boolean behind) {}
