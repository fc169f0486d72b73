package io.entrybuckets.proto.internal.progress;

import io.entrybuckets.proto.internal.Ranges;
import java.util.List;

/**
 * The state of what a member owns in a segment.
 *
 * @param nextRun every tenure that begins after this notice has a first run of at least this
 * @param revoking what it is asked to give up
 * @param ended the ranges of this sealed segment that are acknowledged to its end, by any member, stored or not
 * @param attempts its hashes whose first unacknowledged message has failed before
 * @param attemptsInSegment how many such hashes there are, over all members
 * @param backlogEntries how many entries follow its lowest watermark, for any key
 */
public record Holdings(
        List<Tenure> tenures,
        long nextRun,
        Ranges revoking,
        Ranges ended,
        List<Attempt> attempts,
        int attemptsInSegment,
        List<Verdict> verdicts,
        long backlogEntries) {
    public static final Holdings NONE =
            new Holdings(List.of(), 0, Ranges.NONE, Ranges.NONE, List.of(), 0, List.of(), 0);

    /** Ranges that it has owned without a break since a run. */
    public record Tenure(Ranges ranges, long firstRun) {}

    /** What has become of a pending acknowledgement. One that is still being stored has none. */
    public record Verdict(TransactionId transaction, int revision, State state) {}

    public enum State {
        STORED,
        COMMITTED,
        /** The transaction was aborted, or the member has lost a lane that the acknowledgement is about. */
        VOID
    }

    /** Returns the ranges of the tenures that began at or after a run. */
    public Ranges since(long run) {
        return tenures.stream()
                .filter(tenure -> tenure.firstRun() >= run)
                .map(Tenure::ranges)
                .reduce(Ranges.NONE, Ranges::union);
    }

    public Ranges held() {
        return since(Long.MIN_VALUE);
    }
}
