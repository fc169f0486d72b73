package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;

/**
 * What routing needs to know of a stored entry.
 *
 * @param stamp the hashes that it may hold
 * @param cost the credit that it uses up at a consumer
 * @param bytes the memory that it takes in the window
 * @param data the entry itself, which routing never opens
 */
public record LogEntry<E>(Offset start, HashRange stamp, int messages, long cost, int bytes, E data) {
    public Offset end() {
        return Offset.after(start.ledger(), start.entry());
    }
}
