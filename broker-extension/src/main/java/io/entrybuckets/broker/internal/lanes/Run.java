package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Slices;
import org.jspecify.annotations.Nullable;

/** Deliveries to one consumer, for one set of ranges, in rising position. */
final class Run {
    final long id;
    final Mark start;
    Ranges ranges;

    /** The read position: every entry before it has been sent, or is not for these ranges. */
    Offset next;

    /** The end of the last entry that was sent. */
    Offset sent = Offset.START;

    /** When the catch-up reader last served this run, counted in reads. */
    long servedAt;

    /** The last entry that it could not pass. */
    private @Nullable Offset stoppedAt;

    private Reason stoppedBy = Reason.FLOWING;

    private Ranges sliced = Ranges.NONE;
    private long slices;

    Run(long id, Ranges ranges, Mark start) {
        this.id = id;
        this.ranges = ranges;
        this.start = start;
        this.next = start.resume();
    }

    /** Notes why it cannot pass an entry, or {@link Reason#FLOWING} if it can. Returns whether it must stop there. */
    boolean comesTo(Offset entry, Reason reason) {
        stoppedAt = reason == Reason.FLOWING ? null : entry;
        stoppedBy = reason;
        return stoppedAt != null;
    }

    /** Returns what keeps it where it is, whatever its consumer does. */
    Reason obstacle() {
        return next.equals(stoppedAt) ? stoppedBy : Reason.FLOWING;
    }

    /** Returns the slices that its ranges lie in. */
    long slices() {
        if (!sliced.equals(ranges)) {
            sliced = ranges;
            slices = Slices.overlapping(ranges);
        }
        return slices;
    }
}
