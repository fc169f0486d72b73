package io.entrybuckets.proto.internal.wire;

/** A transaction, as Pulsar numbers it. */
public record TransactionId(long coordinator, long sequence) {}
