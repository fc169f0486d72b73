package io.entrybuckets.sim;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import java.util.List;

/**
 * One stored batch.
 *
 * @param number counts the topic's entries in the order they were published
 */
record Entry(int number, Offset start, HashRange stamp, long cost, List<Message> messages) {
    Offset end() {
        return Offset.after(start.ledger(), start.entry());
    }
}
