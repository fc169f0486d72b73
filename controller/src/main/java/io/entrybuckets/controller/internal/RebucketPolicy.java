package io.entrybuckets.controller.internal;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Layout.Segment;
import io.entrybuckets.proto.internal.Time;
import java.util.List;

/** Decides when to ask for more buckets. A rebucket seals a segment, so a passing crowd makes do with cuts. */
final class RebucketPolicy {
    record Request(long segmentId, int buckets) {}

    private final CoordinatorSettings settings;
    private List<Request> wanted = List.of();
    private long outnumberedSinceMillis = Time.NEVER;
    private long cooldownEndMillis = Long.MIN_VALUE;

    RebucketPolicy(CoordinatorSettings settings) {
        this.settings = settings;
    }

    void onChange(Layout layout, int members, long nowMillis) {
        List<Segment> active =
                layout.segments().values().stream().filter(s -> !s.sealed()).toList();
        int buckets = active.stream().mapToInt(s -> s.buckets().size()).sum();
        if (active.isEmpty() || members <= buckets) {
            outnumberedSinceMillis = Time.NEVER;
            wanted = List.of();
            return;
        }
        outnumberedSinceMillis = Math.min(outnumberedSinceMillis, nowMillis);
        int needed = (members + active.size() - 1) / active.size();
        int powerOfTwo = Integer.highestOneBit(Math.min(2 * needed - 1, settings.maxBucketsPerSegment()));
        wanted = active.stream()
                .filter(segment -> segment.buckets().size() < powerOfTwo)
                .map(segment -> new Request(segment.id(), powerOfTwo))
                .toList();
    }

    long deadlineMillis() {
        return wanted.isEmpty()
                ? Time.NEVER
                : Math.max(after(outnumberedSinceMillis, settings.rebucketAfterMillis()), cooldownEndMillis);
    }

    /** Returns the requests that are due. One that has no effect is due again after the cool-down. */
    List<Request> takeDue(long nowMillis) {
        if (nowMillis < deadlineMillis()) {
            return List.of();
        }
        // Never zero: a deadline that stays in the present would spin the host.
        cooldownEndMillis = after(nowMillis, Math.max(1, settings.rebucketCooldownMillis()));
        return wanted;
    }

    private static long after(long startMillis, long durationMillis) {
        return startMillis > Time.NEVER - durationMillis ? Time.NEVER : startMillis + durationMillis;
    }
}
