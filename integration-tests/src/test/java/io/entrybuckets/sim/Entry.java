package io.entrybuckets.sim;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import java.util.List;

/**
 * One stored batch, or one chunk.
 *
 * @param number counts the topic's entries in the order they were published
 * @param messages those that begin here: a chunked one is lost to whoever passes its first chunk
 * @param chunk null for a batch
 */
record Entry(int number, Offset start, HashRange stamp, long cost, List<Message> messages, Part chunk) {
    /** Which of a message's chunks an entry is. */
    record Part(Message whole, int index, int count) {}

    Offset end() {
        return Offset.after(start.ledger(), start.entry());
    }

    int permits() {
        return chunk == null ? messages.size() : 1;
    }
}
