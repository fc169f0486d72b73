package io.entrybuckets.quorum.internal.slots;

import io.entrybuckets.quorum.QuorumMessage;

/**
 * One cluster's copy of a message.
 *
 * @param bytes what it takes on the heap, about
 * @param publishMillis when its writer sent it, or so it says; never later than it was read
 */
public record Copy(QuorumMessage<?> message, Digest digest, long bytes, long publishMillis) {}
