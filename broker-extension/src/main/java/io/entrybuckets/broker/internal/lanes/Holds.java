package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.internal.Ranges;

/**
 * What a consumer asks to have held back.
 *
 * @param retained lanes that must be neither released nor called finished yet, short of the revoke deadline
 * @param paused lanes that it wants to own, but not to be sent yet
 * @param gated ranges that wait for a parent segment. They are only shown to operators
 */
public record Holds(Ranges retained, Ranges paused, Ranges gated) {
    public static final Holds NONE = new Holds(Ranges.NONE, Ranges.NONE, Ranges.NONE);

    /** A stored owner that has not come back may have been retaining any of its lanes. */
    public static final Holds UNKNOWN = new Holds(Ranges.ALL, Ranges.NONE, Ranges.NONE);

    /** Returns these holds with some more lanes that must neither move nor flow. */
    public Holds freezing(Ranges ranges) {
        return new Holds(retained.union(ranges), paused.union(ranges), gated);
    }
}
