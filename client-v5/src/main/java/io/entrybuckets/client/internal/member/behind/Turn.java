package io.entrybuckets.client.internal.member.behind;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import org.jspecify.annotations.Nullable;

/** One message of a key that is behind, from when it is kept until it is acknowledged or comes back. */
public final class Turn<T> {
    /** Roughly the heap that a kept message takes beside its payload. */
    private static final int OVERHEAD_BYTES = 512;

    final KeyBehind<T> owner;
    final Mark before;
    final Mark after;
    final long bytes;

    /** Null once it is handed over, so that an unacknowledged message holds no payload. */
    @Nullable
    T message;

    /** Whether the application has it, and its acknowledgement would count. */
    boolean out;

    Turn(KeyBehind<T> owner, Mark before, Mark after, @Nullable T message, long payloadBytes) {
        this.owner = owner;
        this.before = before;
        this.after = after;
        this.message = message;
        bytes = payloadBytes + OVERHEAD_BYTES;
    }

    public KeyBehind<T> owner() {
        return owner;
    }

    public Offset place() {
        return before.passed();
    }

    public Mark after() {
        return after;
    }

    public boolean isOut() {
        return out;
    }

    /** Only once, right after it has been taken. */
    public T release() {
        T taken = requireNonNull(message);
        message = null;
        return taken;
    }
}
