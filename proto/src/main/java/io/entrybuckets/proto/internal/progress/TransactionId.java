package io.entrybuckets.proto.internal.progress;

/** A transaction, as Pulsar numbers it. */
public record TransactionId(long coordinator, long sequence) {}
