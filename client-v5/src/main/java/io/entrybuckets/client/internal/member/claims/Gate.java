package io.entrybuckets.client.internal.member.claims;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Holds a hash in a child segment until every ancestor is done with it.
 *
 * <p>A member learns what is done from each ancestor's own dispatcher, and claims only what is. So the gate needs no
 * word between brokers, and a coordinator that is wrong cannot open it. A pruned ancestor is done; silence is not.
 *
 * <p>A seek undoes what was done, and a member may hear of it late or never. So an answer opens a child only if it was
 * proven after the member met the child's present incarnation: a seek since then would have replaced that too.
 */
public final class Gate {
    private record Answer(Ranges finished, Ranges proven, long asOfMillis) {
        static final Answer NONE = new Answer(Ranges.NONE, Ranges.NONE, Time.LONG_AGO);
    }

    private final SortedMap<Long, Answer> answers = new TreeMap<>();
    private long soughtAtMillis = Time.LONG_AGO;

    /** A notice that proves less than an earlier one can take from what that one proved, and adds nothing to it. */
    public void learn(long segmentId, Ranges finished, long asOfMillis) {
        Answer last = answers.getOrDefault(segmentId, Answer.NONE);
        answers.put(
                segmentId,
                last.asOfMillis() <= asOfMillis
                        ? new Answer(finished, finished, asOfMillis)
                        : new Answer(finished, last.proven().intersect(finished), last.asOfMillis()));
    }

    /** Shuts every child, since a seek reaches the segments one by one. */
    public void onSeek(long nowMillis) {
        answers.clear();
        soughtAtMillis = nowMillis;
    }

    /** Returns what a segment's dispatcher has last called finished, however long ago. */
    Ranges finished(long segmentId) {
        return answers.getOrDefault(segmentId, Answer.NONE).finished();
    }

    public void forgetPruned(Layout layout) {
        answers.keySet().retainAll(layout.segments().keySet());
    }

    /**
     * Returns the part of some ranges that may be claimed.
     *
     * @param metAtMillis when the member met the segment's present incarnation, or {@link Time#NEVER}
     * @param awaited gains the ancestors that hold up the rest, each with the time from which its answer counts
     */
    public Ranges open(Layout layout, long segmentId, Ranges ranges, long metAtMillis, Map<Long, Long> awaited) {
        long sinceMillis = Math.max(metAtMillis, soughtAtMillis);
        Ranges open = ranges;
        for (long ancestor : layout.ancestors(segmentId)) {
            Answer answer = answers.getOrDefault(ancestor, Answer.NONE);
            Ranges done = answer.asOfMillis() < sinceMillis ? Ranges.NONE : answer.proven();
            if (!done.covers(ranges)) {
                // Only an answer that is as late as the last one can add to it.
                long wantedMillis =
                        Math.max(answer.asOfMillis(), sinceMillis == Time.NEVER ? Time.LONG_AGO : sinceMillis);
                awaited.merge(ancestor, wantedMillis, Math::max);
                open = open.intersect(done);
            }
        }
        return open;
    }

    public Set<Long> whollyFinished() {
        Set<Long> segments = new TreeSet<>(answers.keySet());
        segments.removeIf(id -> !requireNonNull(answers.get(id)).finished().isAll());
        return segments;
    }
}
