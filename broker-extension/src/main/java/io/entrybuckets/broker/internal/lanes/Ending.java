package io.entrybuckets.broker.internal.lanes;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.stored.StoredKeys;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.Passage;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Follows the lanes of a sealed segment to its end, which is what the segment's children wait for. */
final class Ending {
    private @Nullable Offset end;
    private Ranges ended;
    private @Nullable Ranges finished;
    private Passage passage = Passage.NONE;

    /** The keys that the passage was worked out from. */
    private StoredKeys passageKeys = StoredKeys.NONE;

    private boolean reached;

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

    /** Returns what the children may go on with beyond that, key by key. A consumer that knows no keys can take it back. */
    Passage passage() {
        return passage;
    }

    /** Whether any lane has come to the end. */
    boolean isReached() {
        return reached || !ended.isEmpty();
    }

    /** Returns whether more has ended or finished. A retained lane is not finished, and neither a key that is behind nor a delayed entry has ended. */
    boolean track(LaneTable table, KeyTable keys, CursorWrites writes, Ranges retained, boolean hasDelayed) {
        Offset last = requireNonNull(end);
        Ranges endedBefore = ended;
        Ranges finishedBefore = finished;
        Passage passageBefore = passage;
        Ranges atEnd = table.where(Ranges.ALL, lane -> !lane.watermark().isBefore(last));
        // No message is still to come there, whatever chunks a producer has left unfinished.
        table.acknowledge(atEnd, Mark.at(last));
        reached |= !atEnd.isEmpty();
        ended = hasDelayed ? ended : ended.union(atEnd.minus(keys.holes()));
        if (!ended.equals(endedBefore)) {
            writes.writeAfterRest();
        }
        Watermarks stored = writes.stored();
        if (stored != null) {
            Ranges durable = stored.finished(last).minus(retained);
            finished = finished == null ? durable : finished.union(durable);
            passage = passageBy(stored, last, retained);
        }
        return !ended.equals(endedBefore)
                || !Objects.equals(finished, finishedBefore)
                || !passage.equals(passageBefore);
    }

    private Passage passageBy(Watermarks stored, Offset last, Ranges retained) {
        boolean isByKeys = stored.keys().lowest() != null && stored.parts().delayed() == null;
        Ranges ranges = isByKeys ? stored.lanesAt(last).minus(retained) : Ranges.NONE;
        StoredKeys keys = ranges.isEmpty() ? StoredKeys.NONE : stored.keys();
        Set<Integer> held = keys.equals(passageKeys)
                ? passage.heldKeys()
                : keys.at(0).stream()
                        .filter(key -> key.isBehind() && key.furthest().isBefore(last))
                        .map(KeyProgress::key)
                        .collect(Collectors.toUnmodifiableSet());
        passageKeys = keys;
        return new Passage(ranges, held);
    }
}
