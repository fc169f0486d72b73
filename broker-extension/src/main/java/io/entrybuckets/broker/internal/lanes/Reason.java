package io.entrybuckets.broker.internal.lanes;

/** Why a lane waits, if it does. */
public enum Reason {
    FLOWING,
    /** The segment is sealed, and the lane is acknowledged to its end. */
    DONE,
    /** The owner has no room: its prefetch, its connection or a dispatch rate limit is full. */
    NO_PERMITS,
    /** The owner has room, and has had messages for a lease without acknowledging any. */
    NO_ACK,
    /** It is changing owner, or waits for the outcome of its last owner's transaction. */
    HANDOVER,
    /** A parent segment has not finished with these hashes. */
    GATE,
    /** Its first message has failed, and waits for its retry. */
    RETRY,
    /** Its next message asks for a delay, and the segment has as many such messages as it may. */
    TOO_MANY_DELAYED,
    /** Nobody owns it, or its owner is not connected. */
    NO_OWNER
}
