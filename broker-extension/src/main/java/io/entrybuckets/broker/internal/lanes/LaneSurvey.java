package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Works out why each lane waits, and changes nothing. Each step paints over the one before. */
final class LaneSurvey {
    private final LaneTable table;
    private final Collection<? extends Holder<?>> holders;
    private final @Nullable Offset end;
    private final RingMap<LaneState> states;

    /** The {@code end} of the log is null until the segment is sealed. */
    LaneSurvey(LaneTable table, Collection<? extends Holder<?>> holders, @Nullable Offset end) {
        this.table = table;
        this.holders = holders;
        this.end = end;
        states = new RingMap<>(unserved(Lane.free(Mark.START)));
        table.in(Ranges.ALL).forEach(lane -> states.put(lane.range(), unserved(lane.value())));
    }

    private static LaneState unserved(Lane lane) {
        return new LaneState(lane.owner(), StoredOwners.NOBODY, lane.watermark().passed(), Reason.NO_OWNER, null);
    }

    /** Marks what connected consumers hold. One that has acknowledged nothing since the given time counts as silent. */
    LaneSurvey owners(long silentSinceMillis) {
        for (Holder<?> holder : holders) {
            if (holder.isConnected()) {
                states.update(table.heldBy(holder.id), state -> state.because(Reason.HANDOVER));
                holder.runs.forEach(run -> flowing(holder, run, holder.acknowledgedAtMillis <= silentSinceMillis));
            }
        }
        return this;
    }

    private void flowing(Holder<?> holder, Run run, boolean silent) {
        for (RingMap.Piece<Lane> piece : table.in(run.ranges)) {
            Lane lane = piece.value();
            boolean caughtUp = lane.hasAcknowledged(run);
            Reason withRoom = silent && !caughtUp ? Reason.NO_ACK : run.obstacle();
            Offset watermark = lane.watermark().passed().max(caughtUp ? run.next : Offset.START);
            Reason reason = holder.hasRoom ? withRoom : Reason.NO_PERMITS;
            states.put(piece.range(), new LaneState(holder.id, StoredOwners.NOBODY, watermark, reason, null));
        }
    }

    LaneSurvey retries(Retries retries, long nowMillis) {
        for (Watermarks.Wait wait : retries.all()) {
            long dueInMillis = retries.dueAtMillis(wait) - nowMillis;
            LaneState.Retry retry = new LaneState.Retry(wait.attempt().count(), dueInMillis);
            states.update(
                    wait.attempt().ranges(),
                    state -> dueInMillis > 0 && state.reason() == Reason.HANDOVER
                            ? new LaneState(state.owner(), state.nextOwner(), state.watermark(), Reason.RETRY, retry)
                            : state);
        }
        return this;
    }

    /** Marks what consumers wait for. As in a handover, the newest assignment counts. */
    LaneSurvey claimants() {
        holders.stream()
                .filter(holder -> holder.isConnected())
                .sorted(Comparator.comparing(holder -> holder.epoch))
                .forEach(holder -> {
                    if (holder.isSingly()) {
                        // Members claim the whole ring, and do not wait for what stock consumers keep.
                        states.update(holder.claims, state -> state.awaitedBy(StoredOwners.NOBODY, state.reason()));
                    }
                    states.update(
                            holder.claims.minus(table.heldBy(holder.id)),
                            state -> state.awaitedBy(holder.id, state.reason()));
                    states.update(holder.holds.gated(), state -> gated(state, holder.id));
                });
        return this;
    }

    /** Another consumer's lane may still be flowing, if it has not heard of the new assignment. */
    private static LaneState gated(LaneState state, long holderId) {
        if (state.owner() == StoredOwners.NOBODY) {
            return state.awaitedBy(holderId, Reason.GATE);
        }
        return state.owner() == holderId ? state.because(Reason.GATE) : state;
    }

    List<RingMap.Piece<LaneState>> lanes() {
        Offset last = end;
        if (last != null) {
            states.update(Ranges.ALL, state -> state.watermark().isBefore(last) ? state : state.because(Reason.DONE));
        }
        return states.pieces();
    }
}
