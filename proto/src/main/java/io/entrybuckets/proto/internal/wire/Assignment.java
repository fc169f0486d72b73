package io.entrybuckets.proto.internal.wire;

import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Ranges;
import java.util.Collections;
import java.util.SortedMap;

/**
 * What one member should own.
 *
 * @param segments its ranges by segment id, never empty; {@link Ranges#ALL} is a whole segment
 * @param groupSize how many members there were, so that the next coordinator knows how many to expect back
 * @param leaseMillis how long the member may stay silent before it is dropped
 */
public record Assignment(Epoch epoch, SortedMap<Long, Ranges> segments, int groupSize, int leaseMillis)
        implements Notice {
    /** What a member has before it joins. */
    public static final Assignment NONE = new Assignment(Epoch.NONE, Collections.emptySortedMap(), 0, 0);

    public Ranges rangesOf(long segmentId) {
        return segments.getOrDefault(segmentId, Ranges.NONE);
    }
}
