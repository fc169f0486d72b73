package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.broker.internal.lanes.Snapshot.Reason;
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
    private final Collection<? extends Member<?>> members;
    private final @Nullable Offset end;
    private final RingMap<LaneState> states;

    /** The {@code end} of the log is null until the segment is sealed. */
    LaneSurvey(LaneTable table, Collection<? extends Member<?>> members, @Nullable Offset end) {
        this.table = table;
        this.members = members;
        this.end = end;
        states = new RingMap<>(unserved(Lane.free(Offset.START)));
        table.in(Ranges.ALL).forEach(lane -> states.put(lane.range(), unserved(lane.value())));
    }

    private static LaneState unserved(Lane lane) {
        return new LaneState(lane.owner(), Lane.NO_OWNER, lane.watermark(), Reason.NO_OWNER, null);
    }

    /** Marks what connected members hold. One that has acknowledged nothing since the given time counts as silent. */
    LaneSurvey owners(long silentSinceMillis) {
        for (Member<?> member : members) {
            if (member.link != null) {
                states.update(member.held, state -> state.because(Reason.HANDOVER));
                member.runs.forEach(run -> flowing(member, run, member.acknowledgedAtMillis <= silentSinceMillis));
            }
        }
        return this;
    }

    private void flowing(Member<?> member, Run run, boolean silent) {
        for (RingMap.Piece<Lane> piece : table.in(run.ranges)) {
            Lane lane = piece.value();
            boolean caughtUp = lane.hasAcknowledged(run);
            Reason withRoom = silent && !caughtUp ? Reason.NO_ACK : Reason.FLOWING;
            Offset watermark = caughtUp ? lane.watermark().max(run.next) : lane.watermark();
            Reason reason = member.hasRoom ? withRoom : Reason.NO_PERMITS;
            states.put(piece.range(), new LaneState(member.id, Lane.NO_OWNER, watermark, reason, null));
        }
    }

    LaneSurvey retries(Retries retries, long nowMillis) {
        for (Watermarks.Wait wait : retries.all()) {
            long dueInMillis = retries.dueAtMillis(wait) - nowMillis;
            Snapshot.Retry retry = new Snapshot.Retry(wait.attempt().count(), dueInMillis);
            states.update(
                    wait.attempt().ranges(),
                    state -> dueInMillis > 0 && state.reason() == Reason.HANDOVER
                            ? new LaneState(state.owner(), state.nextOwner(), state.watermark(), Reason.RETRY, retry)
                            : state);
        }
        return this;
    }

    /** Marks what members wait for. As in a handover, the newest assignment counts. */
    LaneSurvey claimants() {
        members.stream()
                .filter(member -> member.link != null)
                .sorted(Comparator.comparing(member -> member.epoch))
                .forEach(member -> {
                    states.update(
                            member.claims.minus(member.held), state -> state.awaitedBy(member.id, state.reason()));
                    states.update(member.gated, state -> gated(state, member.id));
                });
        return this;
    }

    /** Another member's lane may still be flowing, if it has not heard of the new assignment. */
    private static LaneState gated(LaneState state, long memberId) {
        if (state.owner() == Lane.NO_OWNER) {
            return state.awaitedBy(memberId, Reason.GATE);
        }
        return state.owner() == memberId ? state.because(Reason.GATE) : state;
    }

    List<RingMap.Piece<LaneState>> lanes() {
        Offset last = end;
        if (last != null) {
            states.update(Ranges.ALL, state -> state.watermark().isBefore(last) ? state : state.because(Reason.DONE));
        }
        return states.pieces();
    }
}
