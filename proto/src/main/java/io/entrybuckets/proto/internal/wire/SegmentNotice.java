package io.entrybuckets.proto.internal.wire;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Holdings;
import io.entrybuckets.proto.internal.progress.RunState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the dispatcher of one segment tells a member. The first one of a session is the hello.
 *
 * @param number counts the session's notices, from 1
 * @param entriesSent how many entries the session has carried before this notice, modulo 2^31
 * @param leaseUntilMillis when the member must stop handing over, on its own clock
 * @param leaseMillis the length of a lease
 * @param holdings what the member owns; whatever of it is in no run has been stopped
 * @param finished the ranges of this sealed segment that are durably acknowledged to its end, by any member
 * @param incarnation changes when the subscription is moved by a seek
 * @param logEnd the point after the last confirmed entry
 * @param keys null if the member or the dispatcher follows no single keys
 */
public record SegmentNotice(
        long session,
        long number,
        int entriesSent,
        long leaseUntilMillis,
        int leaseMillis,
        Holdings holdings,
        List<RunState> runs,
        Ranges finished,
        boolean sealed,
        long incarnation,
        Offset logEnd,
        @Nullable KeyNotice keys)
        implements Notice {

    public Ranges held() {
        return holdings.held();
    }

    /** Returns the value of an entry counter after one more entry. */
    public static int nextCount(int count) {
        return (count + 1) & Integer.MAX_VALUE;
    }
}
