package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.wire.Attempt;
import io.entrybuckets.proto.internal.wire.Holdings;
import io.entrybuckets.proto.internal.wire.TransactionId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a dispatcher knows of one member. It outlives the member's connections while it holds lanes. */
final class Member<L> {
    final long id;
    final List<Run> runs = new ArrayList<>();

    /** Null while the member is away. */
    @Nullable
    L link;

    Ranges held = Ranges.NONE;
    Ranges claims = Ranges.NONE;
    Ranges revoking = Ranges.NONE;
    Ranges paused = Ranges.NONE;
    Ranges gated = Ranges.NONE;

    /** Until it has reported, it may have been keeping any of its lanes. */
    Ranges retained = Ranges.ALL;

    /** The retries in its last report. Each is answered, even one whose message has been skipped meanwhile. */
    List<Attempt> retriesAsked = List.of();

    /** The transactions in its last report; null until it has reported. */
    @Nullable
    Set<TransactionId> transactions;

    /** How those of them have ended that have. */
    final Map<TransactionId, Holdings.State> outcomes = new LinkedHashMap<>();

    Epoch epoch = Epoch.NONE;

    /** When it loses its lanes and claims, unless it reports first. */
    long expiresAtMillis;

    /** The consumer behind its session. */
    long instance;

    Stranded stranded = Stranded.NONE;

    /** Stopped ranges in which it may still be handing over, until it has seen {@link #stopNotice}. */
    Ranges stopping = Ranges.NONE;

    long stopNotice;

    long session = -1;
    long notices;
    boolean noticeDue;
    int entriesSent;
    long bytesSent;
    long creditBytes;

    /** Whether it could take more when it was last served. */
    boolean hasRoom = true;

    /** When a watermark of its own last moved, or its session began. */
    long acknowledgedAtMillis;

    Lease lease = new Lease();

    Member(long id) {
        this.id = id;
    }

    /** Returns when it has lost the last of its lanes, if it never reports again. */
    long lastHoldMillis() {
        return stranded.ranges().isEmpty() ? expiresAtMillis : Math.max(expiresAtMillis, stranded.untilMillis());
    }

    void beginSession(L newLink, long newInstance, long newSession, long nowMillis) {
        if (stranded.instance() == newInstance) {
            // A consumer stops handing over what it has prefetched before it begins a session.
            stranded = Stranded.NONE;
        }
        if (instance != newInstance) {
            // Another process has another clock.
            lease = new Lease();
        }
        lease.end();
        instance = newInstance;
        acknowledgedAtMillis = nowMillis;
        link = newLink;
        session = newSession;
        runs.clear();
        notices = 0;
        noticeDue = true;
        entriesSent = 0;
        bytesSent = 0;
        stopping = held;
        stopNotice = 0;
    }

    Ranges flowing() {
        Ranges flowing = Ranges.NONE;
        for (Run run : runs) {
            flowing = flowing.union(run.ranges);
        }
        return flowing;
    }

    /** Takes ranges out of its runs. The next notice tells it so. */
    void stop(Ranges ranges) {
        runs.forEach(run -> run.ranges = run.ranges.minus(ranges));
        runs.removeIf(run -> run.ranges.isEmpty());
        stopping = stopping.union(ranges);
        stopNotice = notices + 1;
        noticeDue = true;
    }
}
