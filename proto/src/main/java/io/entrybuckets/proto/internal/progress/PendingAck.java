package io.entrybuckets.proto.internal.progress;

import java.util.List;

/**
 * Progress that counts only if a transaction commits.
 *
 * @param revision rises when more is acknowledged in the same transaction
 * @param keys how far it takes keys that are behind
 */
public record PendingAck(TransactionId transaction, int revision, List<Progress> progress, List<KeyProgress> keys) {}
