package io.entrybuckets.proto.internal.wire;

import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.progress.Retry;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a member tells the dispatcher of one segment.
 *
 * @param session rises each time the member drops what it had prefetched; a session's first report therefore states
 *     for good how far the application was handed
 * @param sentAtMillis the member's own clock, from which its lease is timed
 * @param wantsLease asks for a notice that renews the lease
 * @param seenNotice the number of the last notice of this session that the member has acted on
 * @param epoch that of the assignment behind the claims
 * @param claims the ranges that the member wants
 * @param creditBytes how much the dispatcher may have sent in this session, in all, by {@link #cost}
 * @param leaving the member is closing, and gives up everything at once
 * @param oldestRun the run of the oldest message that the application has not acknowledged, {@link #NO_RUN} if that is
 *     not in this segment, or empty if the member does not say
 * @param keys null if the member follows no single keys
 */
public record SegmentReport(
        long session,
        long sentAtMillis,
        boolean wantsLease,
        long seenNotice,
        Epoch epoch,
        Ranges claims,
        List<Progress> progress,
        Requests requests,
        long creditBytes,
        boolean leaving,
        OptionalLong oldestRun,
        @Nullable KeyReport keys)
        implements Report {

    public static final long NO_RUN = 0;

    /** Roughly the heap that a prefetched message takes beside its payload. */
    private static final int BYTES_PER_MESSAGE = 128;

    /** Returns its progress, with that of its open transactions. */
    public List<Progress> allProgress() {
        return Stream.concat(progress.stream(), requests.pendingAcks().stream().flatMap(ack -> ack.progress().stream()))
                .toList();
    }

    /** Returns the lowest run that it speaks of. */
    public long lowestRun() {
        return LongStream.concat(
                        allProgress().stream().mapToLong(Progress::run),
                        requests.retries().stream().mapToLong(Retry::run))
                .min()
                .orElse(Long.MAX_VALUE);
    }

    /** Returns the credit that an entry uses up. Both ends count with this. */
    public static long cost(int uncompressedBytes, int messages) {
        return Math.max(0, uncompressedBytes) + (long) BYTES_PER_MESSAGE * messages;
    }
}
