package io.entrybuckets.proto;

/**
 * A range of the 16-bit bucket ring.
 *
 * @param start the first hash
 * @param end the last hash, inclusive
 */
public record HashRange(int start, int end) {
    /** The highest hash on the ring. */
    public static final int MAX_HASH = 0xFFFF;

    /** The whole ring. */
    public static final HashRange ALL = new HashRange(0, MAX_HASH);

    public HashRange {
        if (start < 0 || end < start || end > MAX_HASH) {
            throw new IllegalArgumentException(
                    "A hash range needs 0 <= start <= end <= " + MAX_HASH + ", but got " + start + ".." + end);
        }
    }

    public boolean contains(int hash) {
        return start <= hash && hash <= end;
    }

    /** Returns how many hashes the range holds. */
    public int width() {
        return end - start + 1;
    }

    /** Returns the range in hexadecimal, as Pulsar writes it in a segment's name. */
    @Override
    public String toString() {
        return String.format("%04x-%04x", start, end);
    }
}
