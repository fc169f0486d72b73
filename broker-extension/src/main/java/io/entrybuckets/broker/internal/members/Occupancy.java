package io.entrybuckets.broker.internal.members;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/**
 * What is known of a segment's owners beyond the stored record, for as long as the segment is loaded. A dispatcher ends
 * with its last connection, and leaves this to the next. The dispatchers' thread writes it.
 */
public final class Occupancy {
    private record Absence(long expiresAtMillis, Stranded stranded) {}

    private final Map<Long, Absence> absences = new HashMap<>();
    private volatile long retainedUntilMillis;

    /** Until a dispatcher knows better, stored owners may be retaining their lanes for as long as they keep them. */
    public Occupancy(LeaseSettings settings, long nowMillis) {
        retainedUntilMillis = nowMillis + settings.returnMillis();
    }

    /** Whether an application may have yet to hear that it must let go of this segment's keys. From any thread. */
    public boolean isRetained(long nowMillis) {
        return nowMillis < retainedUntilMillis;
    }

    void setRetainedUntil(long millis) {
        retainedUntilMillis = millis;
    }

    void retainUntil(long millis) {
        setRetainedUntil(Math.max(retainedUntilMillis, millis));
    }

    /** A dispatcher closes while this member is away. */
    void onAbsent(Member<?, ?> member) {
        absences.put(member.id, new Absence(member.expiresAtMillis, member.stranded));
    }

    /** A dispatcher starts. A stored owner that was seen to go is waited for no longer than it would have been. */
    void restore(Collection<? extends Member<?, ?>> members) {
        for (Member<?, ?> member : members) {
            Absence absence = absences.get(member.id);
            if (absence != null) {
                member.expiresAtMillis = absence.expiresAtMillis();
                member.stranded = absence.stranded();
            }
        }
        absences.clear();
    }
}
