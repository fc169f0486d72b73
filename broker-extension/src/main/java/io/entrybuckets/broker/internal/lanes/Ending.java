package io.entrybuckets.broker.internal.lanes;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Follows the lanes of a sealed segment to its end, which is what the segment's children wait for. */
final class Ending {
    private @Nullable Offset end;
    private Ranges ended;
    private @Nullable Ranges finished;

    /** What an earlier dispatcher has called ended stays so, even if the holes around the keys would be wider now. */
    Ending(Ranges stored) {
        ended = stored;
    }

    /** Returns whether that is news. */
    boolean onSealed(Offset logEnd) {
        boolean news = end == null;
        end = news ? logEnd : end;
        return news;
    }

    /** Returns the end of the log, or null until the segment is sealed. */
    @Nullable
    Offset end() {
        return end;
    }

    /** Returns the ranges that are acknowledged to the end, stored or not. */
    Ranges ended() {
        return ended;
    }

    /** Null until a write has settled it, so that nobody hears that a finished segment is not. */
    @Nullable
    Ranges finished() {
        return finished;
    }

    /** Returns whether more has ended or finished. A retained lane is not finished, and neither a key that is behind nor a delayed entry has ended. */
    boolean track(LaneTable table, KeyTable keys, CursorWrites writes, Ranges retained, boolean hasDelayed) {
        Offset last = requireNonNull(end);
        Ranges endedBefore = ended;
        Ranges finishedBefore = finished;
        Ranges atEnd = table.where(Ranges.ALL, lane -> !lane.watermark().isBefore(last));
        // No message is still to come there, whatever chunks a producer has left unfinished.
        table.acknowledge(atEnd, Mark.at(last));
        ended = hasDelayed ? ended : ended.union(atEnd.minus(keys.holes()));
        if (!ended.equals(endedBefore)) {
            writes.writeAfterRest();
        }
        Watermarks stored = writes.stored();
        if (stored != null) {
            Ranges durable = stored.finished(last).minus(retained);
            finished = finished == null ? durable : finished.union(durable);
        }
        return !ended.equals(endedBefore) || !Objects.equals(finished, finishedBefore);
    }
}
