package io.entrybuckets.proto.internal.wire;

/** What a producer of dead letters tells a broker. */
public final class Letters {
    /** Where letters wait until somebody reads them. */
    public static final String SUBSCRIPTION = "dead-letters";

    /** A schema with this property is that of a letter. */
    public static final String SCHEMA_PROPERTY = Identity.PREFIX + "of-letters";

    /** The producer's property that names the subscription in whose backlog its letters wait. */
    public static final String KEPT_BY_PROPERTY = Identity.PREFIX + "kept-by";

    private Letters() {}
}
