package io.entrybuckets.broker.internal.members;

import io.entrybuckets.broker.internal.lanes.Holds;
import io.entrybuckets.proto.internal.Time;
import org.jspecify.annotations.Nullable;

/** What {@link Members} knows of one member. It outlives the member's sessions while it holds lanes. */
final class Member<L, E> {
    final long id;

    /** Null while the member is away. */
    @Nullable
    Session<L, E> session;

    long lastSession = -1;

    /** The consumer behind that session. */
    long instance;

    Lease lease = new Lease();
    Holds asked = Holds.UNKNOWN;
    Stranded stranded = Stranded.NONE;

    /** Whether it keeps its lanes beyond its lease, for as long as it is sent nothing. */
    boolean resting;

    /** When it loses its lanes and claims, unless it reports first. */
    long expiresAtMillis = Time.NEVER;

    Member(long id) {
        this.id = id;
    }

    boolean isOn(L link) {
        return session != null && link.equals(session.link);
    }

    /** Returns when it has lost the last of its lanes, if it never reports again. */
    long lastHoldMillis() {
        return stranded.ranges().isEmpty() ? expiresAtMillis : Math.max(expiresAtMillis, stranded.untilMillis());
    }
}
