package io.entrybuckets.proto.internal.reads;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.PartId;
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

    /** The one at a place. Its index counts within a part, if the id is one that a stock consumer was given. */
    record At(Offset place, int part) implements Query {
        public At(Offset place) {
            this(place, PartId.WHOLE);
        }
    }

    record Last() implements Query {}

    /** None: the read only waits for its level. */
    record Nothing() implements Query {}
}
