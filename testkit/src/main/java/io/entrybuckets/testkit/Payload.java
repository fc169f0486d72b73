package io.entrybuckets.testkit;

import java.nio.ByteBuffer;
import java.time.Instant;

/**
 * What a test message says about itself.
 *
 * @param key the number of its key, from 0
 * @param sequence its place among the messages of that key, from 0
 * @param sentMicros when it was given to the producer, by {@link #nowMicros()}
 */
public record Payload(int key, int sequence, long sentMicros) {
    public static final int MIN_BYTES = 16;

    /** The wall clock, which unlike {@code nanoTime} means the same in every JVM of the machine. */
    public static long nowMicros() {
        Instant now = Instant.now();
        return now.getEpochSecond() * 1_000_000 + now.getNano() / 1_000;
    }

    /** The message key that stands for a key number. */
    public static String keyName(int key) {
        return "key-" + key;
    }

    public static Payload decode(byte[] bytes) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        return new Payload(buffer.getInt(), buffer.getInt(), buffer.getLong());
    }

    /** Pads with zeros to a size of at least {@link #MIN_BYTES}. */
    public byte[] encode(int sizeBytes) {
        return ByteBuffer.allocate(sizeBytes)
                .putInt(key)
                .putInt(sequence)
                .putLong(sentMicros)
                .array();
    }
}
