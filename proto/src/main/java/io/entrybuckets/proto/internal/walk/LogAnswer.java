package io.entrybuckets.proto.internal.walk;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.entry.StoredMessage;
import io.entrybuckets.proto.internal.reads.Loss;
import org.jspecify.annotations.Nullable;

/**
 * What one log has found.
 *
 * @param origin the name that tokens carry: the topic's own, or for a mirror that of its source
 * @param end how far the copy reached
 * @param layoutEpoch of the layout that the log's broker knows
 * @param message may be a tombstone
 * @param loss of a log that has no message of a key, and may have had one
 * @param writtenAfterMillis when a partition made a ledger that is not later than the message's, or 0. No producer's
 *     clock has a say in it
 */
public record LogAnswer(
        String origin,
        Offset end,
        long layoutEpoch,
        @Nullable StoredMessage message,
        Loss loss,
        long writtenAfterMillis) {
    private static final long OVERHEAD_BYTES = 1024;

    public LogAnswer(String origin, Offset end, long layoutEpoch, @Nullable StoredMessage message, Loss loss) {
        this(origin, end, layoutEpoch, message, loss, 0);
    }

    /** About what it takes on the heap, or encoded. */
    public long sizeBytes() {
        return OVERHEAD_BYTES + (message == null ? 0 : message.sizeBytes());
    }
}
