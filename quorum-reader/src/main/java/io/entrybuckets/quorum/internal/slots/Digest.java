package io.entrybuckets.quorum.internal.slots;

/** The SHA-256 of a message's key, value, properties and event time. */
public record Digest(long first, long second, long third, long fourth) {}
