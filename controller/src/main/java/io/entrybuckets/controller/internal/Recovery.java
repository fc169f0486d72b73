package io.entrybuckets.controller.internal;

import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Assignment;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Learns, after a failover, who holds what from the members that return with an earlier coordinator's assignment.
 *
 * <p>The wait for them ends early in two ways. The newest assignment says how large the group was; that is exact,
 * except after the leave of a member that held nothing, which nobody is told of. But then the others' holdings cover
 * every segment, which is the second way.
 *
 * <p>If the last assignments were lost with their coordinator, the wait can end too early. So a member that returns
 * later, within the first lease, starts it again, and is still ranked against those that came before.
 */
final class Recovery {
    private record Holder(long memberId, Epoch epoch) {
        static final Holder NONE = new Holder(0, Epoch.NONE);
    }

    private final CoordinatorSettings settings;
    private final long firstLeaseEndMillis;

    private final Map<Long, RingMap<Holder>> holders = new TreeMap<>();
    private final Map<Long, Ranges> covered = new TreeMap<>();
    private final Set<Long> returned = new HashSet<>();

    /** Those of the returned members whose holdings are not in the target yet. */
    private final Set<Long> waiting = new HashSet<>();

    private Epoch newestEpoch = Epoch.NONE;
    private int expectedMembers;
    private long deadlineMillis = Time.NEVER;

    Recovery(CoordinatorSettings settings, long nowMillis) {
        this.settings = settings;
        this.firstLeaseEndMillis = nowMillis + settings.leaseMillis();
    }

    boolean isUnderWay() {
        return deadlineMillis != Time.NEVER;
    }

    long deadlineMillis() {
        return deadlineMillis;
    }

    /** Notes what a joining member holds from an earlier coordinator. After the first lease, that starts no wait. */
    void onReturn(long memberId, Assignment held, Layout layout, long nowMillis) {
        boolean tooLate = !isUnderWay() && nowMillis >= firstLeaseEndMillis;
        if (tooLate || returned.size() >= settings.maxMembers()) {
            return;
        }
        deadlineMillis = Math.min(deadlineMillis, nowMillis + settings.leaseMillis());
        returned.add(memberId);
        waiting.add(memberId);
        if (held.epoch().isAfter(newestEpoch)) {
            newestEpoch = held.epoch();
            expectedMembers = held.groupSize();
        }
        Holder claimant = new Holder(memberId, held.epoch());
        held.segments().forEach((segmentId, ranges) -> {
            if (layout.segments().containsKey(segmentId)) {
                covered.merge(segmentId, ranges, Ranges::union);
                holders.computeIfAbsent(segmentId, id -> new RingMap<>(Holder.NONE))
                        .update(ranges, holder -> claimant.epoch().isAfter(holder.epoch()) ? claimant : holder);
            }
        });
    }

    boolean canEnd(Layout layout, Set<Long> finished, long nowMillis) {
        return nowMillis >= deadlineMillis
                || returned.size() >= expectedMembers
                || layout.segments().keySet().stream()
                        .allMatch(id -> finished.contains(id)
                                || covered.getOrDefault(id, Ranges.NONE).isAll());
    }

    /**
     * Ends the wait, and returns the target with the waiting members' holdings put in. They outrank this
     * coordinator's own decisions, which it made without knowing of them.
     */
    Target end(Target target, Set<Long> memberIds) {
        waiting.retainAll(memberIds);
        List<Target.Grant> holdings = new ArrayList<>();
        holders.forEach((segmentId, ring) -> ring.pieces().stream()
                .filter(piece -> waiting.contains(piece.value().memberId()))
                .forEach(piece -> holdings.add(
                        new Target.Grant(segmentId, piece.range(), piece.value().memberId()))));
        waiting.clear();
        deadlineMillis = Time.NEVER;
        return target.forMembers(memberIds).with(holdings);
    }

    /** Frees what was learned, once no member can return any more. */
    void forgetIfOver(long nowMillis) {
        if (!isUnderWay() && nowMillis >= firstLeaseEndMillis) {
            holders.clear();
            covered.clear();
            returned.clear();
        }
    }
}
