package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.wire.Holdings;
import io.entrybuckets.proto.internal.wire.Requests;
import io.entrybuckets.proto.internal.wire.TransactionId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Acknowledgements that wait for their transaction. Each is stored before the member hears that it may commit, and
 * moves the watermarks only on a commit.
 *
 * <p>One whose member no longer stands behind it is aborted, and its lanes get no run until the outcome is known: the
 * member may have been committing at that moment.
 */
final class PendingAcks {
    /** Over all members of one segment. A further one is void, which aborts its transaction. */
    private static final int MAX = 1_024;

    private final LaneTable table;
    private final Host.Transactions<?> transactions;
    private final Map<TransactionId, Watermarks.Pending> pending = new LinkedHashMap<>();

    /** Those that the coordinator will keep the outcome of for us. */
    private final Set<TransactionId> enlisted = new HashSet<>();

    private final Set<TransactionId> aborting = new HashSet<>();

    /** Ended, but the stored watermarks may still name them. */
    private final Set<TransactionId> ended = new LinkedHashSet<>();

    PendingAcks(LaneTable table, List<Watermarks.Pending> stored, Host.Transactions<?> transactions) {
        this.table = table;
        this.transactions = transactions;
        stored.forEach(ack -> pending.put(ack.transaction(), ack));
        transactions.resume(Set.copyOf(pending.keySet()));
    }

    boolean isEmpty() {
        return pending.isEmpty();
    }

    List<Watermarks.Pending> list() {
        return List.copyOf(pending.values());
    }

    /** Takes what a member lists. Returns the transactions that are new here, or null if nothing has changed. */
    @Nullable
    List<TransactionId> accept(Member<?> member, List<Requests.PendingAck> acks, Offset logEnd) {
        Set<TransactionId> listed =
                acks.stream().map(Requests.PendingAck::transaction).collect(Collectors.toSet());
        member.transactions = listed;
        member.outcomes.keySet().retainAll(listed);
        List<TransactionId> fresh = new ArrayList<>();
        boolean changed = false;
        for (Requests.PendingAck ack : acks) {
            TransactionId id = ack.transaction();
            Watermarks.Pending known = pending.get(id);
            if (member.outcomes.containsKey(id)
                    || (known != null && known.memberId() == member.id && known.revision() == ack.revision())) {
                continue;
            }
            boolean hasPlace = known == null
                    ? pending.size() < MAX && !ended.contains(id)
                    : known.memberId() == member.id && !aborting.contains(id);
            if (hasPlace
                    && ack.progress().stream()
                            .allMatch(part ->
                                    table.owns(member, part.ranges(), part.run()) && !logEnd.isBefore(part.acked()))) {
                List<Watermarks.Part> parts = ack.progress().stream()
                        .map(part -> new Watermarks.Part(part.ranges(), part.acked()))
                        .toList();
                pending.put(id, new Watermarks.Pending(id, member.id, ack.revision(), parts));
                changed = true;
                if (known == null) {
                    fresh.add(id);
                }
            } else {
                member.outcomes.put(id, Holdings.State.VOID);
                member.noticeDue = true;
            }
        }
        return changed ? fresh : null;
    }

    void onEnlisted(TransactionId id) {
        if (pending.containsKey(id)) {
            enlisted.add(id);
        }
    }

    void onEnded(TransactionId id, boolean committed, Map<Long, ? extends Member<?>> members) {
        Watermarks.Pending ack = pending.remove(id);
        if (ack == null) {
            return;
        }
        enlisted.remove(id);
        aborting.remove(id);
        ended.add(id);
        if (committed) {
            ack.parts().forEach(part -> table.acknowledge(part.ranges(), part.acked()));
        }
        Member<?> member = members.get(ack.memberId());
        if (member != null) {
            member.outcomes.put(id, committed ? Holdings.State.COMMITTED : Holdings.State.VOID);
            member.noticeDue = true;
        }
    }

    /** Lets go of the outcomes that the stored watermarks now hold. */
    void onStored(Watermarks stored) {
        ended.removeIf(id -> {
            boolean settled =
                    stored.pending().stream().noneMatch(ack -> ack.transaction().equals(id));
            if (settled) {
                transactions.forget(id);
            }
            return settled;
        });
    }

    /** Aborts those that no member stands behind, and returns the ranges in which no run may start yet. */
    Ranges abortOrphans(Map<Long, ? extends Member<?>> members) {
        Ranges blocked = Ranges.NONE;
        for (Watermarks.Pending ack : pending.values()) {
            Member<?> member = members.get(ack.memberId());
            Ranges unacknowledged = Ranges.NONE;
            for (Watermarks.Part part : ack.parts()) {
                // A broker that was replaced may have told the owner to forget what it had handed over. A run from
                // before the acknowledgement would then repeat what is about to commit.
                blocked = blocked.union(
                        table.where(part.ranges(), lane -> lane.due().isBefore(part.acked())));
                unacknowledged = unacknowledged.union(
                        table.where(part.ranges(), lane -> lane.watermark().isBefore(part.acked())));
            }
            boolean backed = member != null
                    && member.held.covers(unacknowledged)
                    && (member.transactions == null || member.transactions.contains(ack.transaction()));
            if (!backed && aborting.add(ack.transaction())) {
                transactions.abort(ack.transaction());
            }
            if (aborting.contains(ack.transaction())) {
                blocked = blocked.union(unacknowledged);
            }
        }
        return blocked;
    }

    List<Holdings.Verdict> verdictsFor(Member<?> member, @Nullable Watermarks stored) {
        List<Holdings.Verdict> verdicts = new ArrayList<>();
        member.outcomes.forEach((id, state) -> verdicts.add(new Holdings.Verdict(id, 0, state)));
        for (Watermarks.Pending ack : stored == null ? List.<Watermarks.Pending>of() : stored.pending()) {
            if (ack.memberId() == member.id
                    && enlisted.contains(ack.transaction())
                    && !aborting.contains(ack.transaction())) {
                verdicts.add(new Holdings.Verdict(ack.transaction(), ack.revision(), Holdings.State.STORED));
            }
        }
        return verdicts;
    }
}
