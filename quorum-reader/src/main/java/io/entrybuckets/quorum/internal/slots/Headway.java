package io.entrybuckets.quorum.internal.slots;

/** How far one origin is in one slot. */
final class Headway {
    final Origin origin;

    /** Its last offset, not its highest: a forged one is believed only until the next honest message. */
    long lastOffset = -1;

    /** The last offset that a {@link Look} has found since, having counted all before it; or -1. */
    long foundOffset = -1;

    /** The agreed message that it should have next, or -1 if that is not known. */
    long expectedOffset = -1;

    private long forgotFromOffset = Long.MAX_VALUE;
    private long forgotToOffset = -1;

    Headway(Origin origin) {
        this.origin = origin;
    }

    /** Whether the origin has shown a later offset, and so every copy that it has of this one. */
    boolean isPast(long offset) {
        return Math.max(lastOffset, foundOffset) > offset;
    }

    void forget(long offset) {
        forgotFromOffset = Math.min(forgotFromOffset, offset);
        forgotToOffset = Math.max(forgotToOffset, offset);
    }

    /** Whether the origin may have had a copy in this range, which was dropped for room. */
    boolean forgot(long fromOffset, long toOffset) {
        return forgotFromOffset <= toOffset && fromOffset <= forgotToOffset;
    }
}
