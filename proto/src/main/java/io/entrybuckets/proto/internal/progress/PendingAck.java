package io.entrybuckets.proto.internal.progress;

import io.entrybuckets.proto.internal.Offset;
import java.util.List;

/**
 * Progress that counts only if a transaction commits.
 *
 * @param revision rises when more is acknowledged in the same transaction
 * @param keys how far it takes keys that are behind
 * @param delayed the delayed entries that it acknowledges
 */
public record PendingAck(
        TransactionId transaction,
        int revision,
        List<Progress> progress,
        List<KeyProgress> keys,
        List<Offset> delayed) {
    public PendingAck(TransactionId transaction, int revision, List<Progress> progress, List<KeyProgress> keys) {
        this(transaction, revision, progress, keys, List.of());
    }
}
