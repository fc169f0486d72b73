package io.entrybuckets.client;

import io.entrybuckets.client.internal.pulsar.reader.Addresses;
import io.entrybuckets.client.internal.pulsar.reader.OpaqueToken;
import org.apache.pulsar.client.api.v5.MessageId;

/**
 * How far a topic had been written: up to some message, or as far as some read saw. It stays valid through splits,
 * merges and failovers, and on the topic's mirrors. {@code toString()} gives it as text that is safe in a URL.
 * Do not implement it.
 */
public interface ReadToken {
    /** Returns the token of a write, from the id that its producer gave. */
    static ReadToken of(String topic, MessageId written) {
        return OpaqueToken.after(topic, Addresses.of(written));
    }

    /** As {@link #of(String, MessageId)}, for Pulsar's classic client. */
    static ReadToken of(String topic, org.apache.pulsar.client.api.MessageId written) {
        return OpaqueToken.after(topic, Addresses.of(written));
    }

    /**
     * Reads what {@code toString()} gave.
     *
     * @throws IllegalArgumentException if it is malformed
     */
    static ReadToken parse(String text) {
        return OpaqueToken.parse(text);
    }

    /**
     * Returns a token that covers both.
     *
     * @throws IllegalArgumentException if they are of different topics
     */
    ReadToken and(ReadToken other);
}
