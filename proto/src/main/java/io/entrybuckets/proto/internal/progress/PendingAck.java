package io.entrybuckets.proto.internal.progress;

import java.util.List;

/**
 * Progress that counts only if a transaction commits.
 *
 * @param revision rises when more is acknowledged in the same transaction
 */
public record PendingAck(TransactionId transaction, int revision, List<Progress> progress) {}
