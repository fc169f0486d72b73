package io.entrybuckets.proto.internal.wire;

import io.entrybuckets.proto.internal.Ranges;
import java.util.SortedMap;

/**
 * A member's application has had messages waiting, and has not asked for one.
 *
 * @param millis for how long
 * @param unacknowledged by segment, the buckets in which it holds a message that it has not acknowledged
 */
public record Stuck(long millis, SortedMap<Long, Ranges> unacknowledged) {
    /** The consumer property under which stats show the time. */
    public static final String PROPERTY = Identity.PREFIX + "stuckMillis";
}
