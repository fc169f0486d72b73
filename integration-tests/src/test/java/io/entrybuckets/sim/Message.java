package io.entrybuckets.sim;

import io.entrybuckets.proto.internal.Offset;

/** One published message. */
final class Message {
    final Key key;

    /** Its place among its key's messages, over all segments. */
    final int number;

    final Segment segment;
    final Offset offset;

    /** Whether some application has acknowledged it, or a seek has passed over it. */
    boolean acknowledged;

    /** Whether Pulsar has passed over it. A member that has prefetched it may still be handed it, in any order. */
    boolean skipped;

    /** Whether a transaction has committed its acknowledgement since the last seek. */
    boolean committed;

    Message(Key key, int number, Segment segment, Offset offset) {
        this.key = key;
        this.number = number;
        this.segment = segment;
        this.offset = offset;
    }

    void skip() {
        acknowledged = true;
        skipped = true;
        key.excuse(hold -> hold.message().equals(this));
    }

    @Override
    public String toString() {
        return key + "#" + number + "@" + segment + "/" + offset;
    }
}
