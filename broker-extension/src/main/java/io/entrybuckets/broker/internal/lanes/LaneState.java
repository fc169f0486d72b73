package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.broker.internal.lanes.stored.Stored;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.RingMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a dispatcher can tell an operator of a lane.
 *
 * @param owner {@link StoredOwners#NOBODY} for none, as is {@code nextOwner}
 */
public record LaneState(
        long owner,
        long nextOwner,
        Offset watermark,
        Reason reason,
        @Nullable Retry retry) {
    /** How often the message that holds a lane up has failed, and when it comes again. */
    public record Retry(int failures, long dueInMillis) {}

    /** Returns the lanes of a subscription that has no dispatcher running. */
    public static List<RingMap.Piece<LaneState>> of(Stored stored, Offset logEnd, boolean sealed) {
        return new LaneSurvey(new LaneTable(stored, logEnd), List.of(), sealed ? logEnd : null).lanes();
    }

    LaneState because(Reason why) {
        return new LaneState(owner, nextOwner, watermark, why, retry);
    }

    LaneState awaitedBy(long id, Reason why) {
        return new LaneState(owner, id, watermark, why, retry);
    }
}
