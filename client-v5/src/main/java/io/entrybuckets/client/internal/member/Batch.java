package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import org.jspecify.annotations.Nullable;

/**
 * The messages of one entry.
 *
 * @param <M> a message as the application gets it
 */
public interface Batch<M> {
    Offset start();

    /** For a chunked message, which stands in the place of its last chunk: where the first is. */
    default @Nullable Offset firstChunk() {
        return null;
    }

    /** The hashes that the dispatcher routed it by. */
    HashRange stamp();

    /** How many messages it has for the application: none, if it is a chunk or is to be discarded. */
    int size();

    /** The permits that it used up. */
    default int permits() {
        return size();
    }

    /** The credit that it used up. */
    long cost();

    /** Returns the hash of a message's key. It is only asked of an entry that straddles owners. */
    int hash(int index);

    /**
     * Returns a message.
     *
     * @param delivery with the index, what the inbox knows the message by
     * @param failures how often the application has asked to retry it
     */
    M message(int index, Delivery<M> delivery, int failures);
}
