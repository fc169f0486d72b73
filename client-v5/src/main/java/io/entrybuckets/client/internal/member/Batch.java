package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;

/**
 * The messages of one entry.
 *
 * @param <M> a message as the application gets it
 */
public interface Batch<M> {
    Offset start();

    /** The hashes that the dispatcher routed it by. */
    HashRange stamp();

    int size();

    /** The credit that it used up. */
    long cost();

    /** Returns the hash of a message's key. It is only asked of an entry that straddles owners. */
    int hash(int index);

    /** Returns a message, which is acknowledged by this ticket and its index. */
    M message(int index, long ticket);
}
