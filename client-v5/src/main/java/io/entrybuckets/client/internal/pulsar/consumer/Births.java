package io.entrybuckets.client.internal.pulsar.consumer;

import io.entrybuckets.proto.internal.entry.Birth;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The {@link Birth} of a member's cursor in each segment, as the member first heard it. Its monitor guards it. */
final class Births {
    private final Map<Long, String> known = new HashMap<>();

    private boolean heardAny;

    /** Returns what to tell a segment's broker, or null while the member may still create the subscription. */
    synchronized @Nullable String expected(long segmentId) {
        return heardAny ? known.getOrDefault(segmentId, Birth.NONE) : null;
    }

    /** Returns whether a broker speaks of another cursor than before, so that the earlier one has been deleted. */
    synchronized boolean differs(long segmentId, @Nullable String birth) {
        if (birth == null) {
            return false;
        }
        String earlier = birth.equals(Birth.NONE) ? known.get(segmentId) : known.putIfAbsent(segmentId, birth);
        heardAny |= !known.isEmpty();
        return earlier != null && !earlier.equals(birth);
    }

    synchronized void keepOnly(Set<Long> segmentIds) {
        known.keySet().retainAll(segmentIds);
    }
}
