package io.entrybuckets.proto.internal.reads;

import io.entrybuckets.proto.internal.Offset;
import java.util.Base64;

/** Which message a read wants of a log. */
public sealed interface Query {
    /** The last one with a key. A binary key is in Base64, as Pulsar stores it. */
    record Key(String key) implements Query {
        private static final int MAX_CHARS = 32_768;

        public Key {
            if (key.length() > MAX_CHARS) {
                throw new IllegalArgumentException(
                        "The key has " + key.length() + " characters, and the limit is " + MAX_CHARS);
            }
        }

        public static Key ofBytes(byte[] key) {
            return new Key(Base64.getEncoder().encodeToString(key));
        }
    }

    /** The one at a place. */
    record At(Offset place) implements Query {}

    record Last() implements Query {}

    /** None: the read only waits for its level. */
    record Nothing() implements Query {}
}
