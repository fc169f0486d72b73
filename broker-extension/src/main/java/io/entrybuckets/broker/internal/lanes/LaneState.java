package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.broker.internal.lanes.Snapshot.Reason;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.wire.Identity;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a dispatcher knows of a lane: all that a {@link Snapshot} says of it but its lag.
 *
 * @param owner 0 for none, as is {@code nextOwner}
 */
public record LaneState(long owner, long nextOwner, Offset watermark, Reason reason, Snapshot.@Nullable Retry retry) {
    /** Returns the lanes of a subscription that has no dispatcher running. */
    public static List<RingMap.Piece<LaneState>> of(Stored stored, Offset logEnd, boolean sealed) {
        return new LaneSurvey(new LaneTable(stored, logEnd), List.of(), sealed ? logEnd : null).lanes();
    }

    /** A lane that has nothing to deliver is not waiting for its owner, however full or silent that is. */
    public Snapshot.Lane describe(HashRange range, LagIndex.Lag lag, int leaseMillis) {
        boolean fresh = lag.millis() != null && lag.millis() < leaseMillis;
        boolean flowing = (reason == Reason.NO_PERMITS && lag.messages() == 0) || (reason == Reason.NO_ACK && fresh);
        return new Snapshot.Lane(
                range,
                label(owner),
                label(nextOwner),
                watermark,
                lag.messages(),
                lag.millis(),
                lag.backlogEntries(),
                flowing ? Reason.FLOWING : reason,
                retry);
    }

    static @Nullable String label(long memberId) {
        return memberId == Lane.NO_OWNER ? null : Identity.label(memberId);
    }

    LaneState because(Reason why) {
        return new LaneState(owner, nextOwner, watermark, why, retry);
    }

    LaneState awaitedBy(long memberId, Reason why) {
        return new LaneState(owner, memberId, watermark, why, retry);
    }
}
