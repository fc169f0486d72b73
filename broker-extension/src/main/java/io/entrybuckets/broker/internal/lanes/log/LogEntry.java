package io.entrybuckets.broker.internal.lanes.log;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Slicing;

/**
 * What routing needs to know of a stored entry.
 *
 * @param stamp the hashes that it may hold
 * @param cost the credit that it uses up at a consumer
 * @param bytes the memory that it takes in the window
 * @param data the entry itself, which routing never opens
 */
public record LogEntry<E>(Offset start, HashRange stamp, int messages, long cost, int bytes, E data, Traits traits) {
    public LogEntry(Offset start, HashRange stamp, int messages, long cost, int bytes, E data) {
        this(start, stamp, messages, cost, bytes, data, Traits.PLAIN);
    }

    /** Returns the hash that it goes by if it is not opened. */
    public int hash() {
        return traits.hash() == Traits.BY_STAMP ? stamp.start() : traits.hash();
    }

    /** Whether it may go to any stock consumer. Chunks may not: the rule for keyless messages can change between two. */
    public boolean maySpread() {
        return traits.keyless() && !traits.form().isChunk() && hash() == KeyHash.routed(0);
    }

    /** As {@link Slicing#hash}, for an entry of one message. */
    public int sliceHash() {
        return maySpread() ? Slicing.NO_KEY : hash();
    }

    public Offset end() {
        return Offset.after(start.ledger(), start.entry());
    }
}
