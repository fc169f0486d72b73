package io.entrybuckets.client.internal.member.channel;

import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.wire.Identity;

/** The world as a member sees it. No method may call back into the member before it returns. */
public interface Transport {
    /** Opens a link: Exclusive if {@code ranges} is the whole ring, and Key_Shared STICKY otherwise. */
    Link open(long segmentId, Identity.Role role, Ranges ranges);

    long nowMillis();

    /** Has {@code onTick} called no later than this. */
    void wakeAt(long millis);

    /** Looks the layout up again, since a push of it may have been lost. */
    void refreshLayout();

    /** The member is in the group. Called once. */
    void joined();

    /** Whatever is attached to this segment has not said hello, so it may be a broker without the NAR. */
    void unanswered(long segmentId, Identity.Role role);

    /** Something that the application's operator should know, though the member recovers by itself. */
    void warn(long segmentId, String what);

    /** The member cannot go on. */
    void fail(long segmentId, String why);
}
