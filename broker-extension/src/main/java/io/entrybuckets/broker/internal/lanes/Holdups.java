package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.wire.SegmentReport.Progress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tells from the members' reports whether the oldest unacknowledged message of a lane is stuck. Every busy lane has
 * such a message, and discarding one that is merely next in line would lose it.
 */
public final class Holdups {
    /** Whether a message is stuck. Scripts read the names. */
    public enum Stuck {
        /** It has failed, or for a lease an application has held it, or no member has been there to take it. */
        YES,
        /** It is on its way, or waits behind another message. */
        NO,
        /** Its owner is new or away: a reconnect looks like that, and so does a message that crashes every consumer. */
        UNSURE
    }

    /** Messages that an application was handed, and since when it has acknowledged none of them. */
    private record Held(Progress progress, long sinceMillis) {}

    private record Seen(long session, long sessionAtMillis, long reportAtMillis, List<Held> held) {}

    private final long leaseMillis;

    /** Those that have been silent for a lease are forgotten when another comes. */
    private final Map<Long, Seen> members = new HashMap<>();

    private long reportAtMillis;

    /** Members may be on their way to a segment that has just been loaded, so silence counts from now. */
    public Holdups(long leaseMillis, long nowMillis) {
        this.leaseMillis = leaseMillis;
        reportAtMillis = nowMillis;
    }

    public void onReport(long memberId, long session, List<Progress> reported, long nowMillis) {
        reportAtMillis = nowMillis;
        Seen last = members.get(memberId);
        if (last == null) {
            members.values().removeIf(seen -> nowMillis - seen.reportAtMillis > leaseMillis);
        }
        Map<Offset, Long> since = new HashMap<>();
        if (last != null) {
            last.held.forEach(held -> since.put(held.progress.acked(), held.sinceMillis));
        }
        List<Held> held = reported.stream()
                .filter(progress -> progress.acked().isBefore(progress.handed()))
                .map(progress -> new Held(progress, since.getOrDefault(progress.acked(), nowMillis)))
                .toList();
        long sessionAtMillis = last != null && last.session == session ? last.sessionAtMillis : nowMillis;
        members.put(memberId, new Seen(session, sessionAtMillis, nowMillis, held));
    }

    /**
     * Judges a message that has not failed.
     *
     * @param owner the member that owns its lane, if that is connected
     */
    public Stuck judge(@Nullable Long owner, int hash, Offset message, long nowMillis) {
        Seen seen = owner == null ? null : members.get(owner);
        if (seen == null) {
            return nowMillis - reportAtMillis >= leaseMillis ? Stuck.YES : Stuck.UNSURE;
        }
        // Only up to its last report: a member that is frozen or cut off may have acknowledged since.
        boolean heldLong = seen.held.stream()
                .anyMatch(held -> held.progress.ranges().contains(hash)
                        && message.isBefore(held.progress.handed())
                        && seen.reportAtMillis - held.sinceMillis >= leaseMillis);
        if (heldLong) {
            return Stuck.YES;
        }
        return nowMillis - seen.sessionAtMillis >= leaseMillis ? Stuck.NO : Stuck.UNSURE;
    }
}
