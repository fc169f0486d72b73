package io.entrybuckets.proto.internal.wire;

/** What a producer of dead letters tells a broker. */
public final class Letters {
    /** The producer's property that names the subscription in whose backlog its letters wait. */
    public static final String KEPT_BY_PROPERTY = Identity.PREFIX + "kept-by";

    private Letters() {}
}
