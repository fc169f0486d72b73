package io.entrybuckets.broker.internal.lanes.log;

/**
 * What an entry's metadata says, beyond its stamp, that matters to some consumers.
 *
 * @param hash that of the key in its own metadata, within its stamp. {@link #BY_STAMP} if the stamp says as much
 * @param keyless whether that metadata has no key
 * @param origin a hash of its producer and sequence id, which the chunks of a message share. Only for a chunk, or where a message may be keyless
 * @param deliverAtMillis on the wall clock, or 0 if it asks for no delay, or {@link #DELAY_IGNORED}
 * @param surcharge the credit that the first release's client counts beyond its cost
 */
public record Traits(Form form, int hash, boolean keyless, int origin, long deliverAtMillis, long surcharge) {
    public static final int BY_STAMP = -1;

    /** It asks for a delay, and the topic now allows none. A lane may have passed it while the topic did. */
    public static final long DELAY_IGNORED = 1;

    /** One message with a key. */
    public static final Traits PLAIN = new Traits(Form.SINGLE, BY_STAMP, false, 0, 0, 0);

    /** How an entry holds its messages. */
    public enum Form {
        SINGLE,
        /** Any chunk of a message but its last. */
        CHUNK,
        LAST_CHUNK,
        BATCH,
        ENCRYPTED_BATCH,
        /** It is damaged, or claims a size that is not opened. */
        UNREADABLE;

        public boolean isChunk() {
            return this == CHUNK || this == LAST_CHUNK;
        }

        public boolean isOneMessage() {
            return this == SINGLE || isChunk();
        }
    }
}
