package io.entrybuckets.proto.internal.wire;

import io.entrybuckets.proto.HashRange;
import java.util.List;

/**
 * How hard a member's application has worked since the last heartbeat, with all of its present assignment flowing.
 *
 * @param capacity the messages per second that it handles when it does not have to wait; 0 until it has had any
 * @param busy the share of the time in which it was not waiting for a message, from 0 to 1
 * @param lagMillis how long its next message has waited, and at most how long ago it last had to wait itself. Both are
 *     on the member's own clock
 * @param slices where the messages came from, by segment and in ring order
 */
public record Load(float capacity, float busy, long lagMillis, List<Slice> slices) {
    public static final int MAX_SLICES = 256;

    /** The rate of a range, as far as the member owns it. A hot hash is a slice of its own. */
    public record Slice(long segmentId, HashRange range, float messagesPerSecond) {
        public Slice {
            check(messagesPerSecond >= 0 && Float.isFinite(messagesPerSecond));
        }
    }

    public Load {
        check(capacity >= 0 && Float.isFinite(capacity) && busy >= 0 && busy <= 1 && slices.size() <= MAX_SLICES);
    }

    private static void check(boolean inRange) {
        if (!inRange) {
            throw new IllegalArgumentException("its load is out of range");
        }
    }
}
