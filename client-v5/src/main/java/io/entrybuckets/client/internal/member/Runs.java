package io.entrybuckets.client.internal.member;

import io.entrybuckets.client.internal.member.channel.Omissions;
import io.entrybuckets.client.internal.member.channel.Transport;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.progress.RunState;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A member's runs in one segment, through which entries go into the inbox. Chunks go no further than here: the inbox
 * gets whole messages, and for each entry the point that {@link Chunks} lets it take its run to.
 */
final class Runs<M> {
    private final SegmentSession<M> session;
    private final Inbox<M> inbox;
    private final Transport transport;

    /** The oldest first. */
    private final SortedMap<Long, RunProgress> byId = new TreeMap<>();

    private final Chunks<M> chunks = new Chunks<>();

    Runs(SegmentSession<M> session, Inbox<M> inbox, Transport transport) {
        this.session = session;
        this.inbox = inbox;
        this.transport = transport;
    }

    @Nullable
    RunProgress find(long id) {
        return byId.get(id);
    }

    boolean isEmpty() {
        return byId.isEmpty();
    }

    /** Whether the application has had, and has acknowledged, all that has come, and no watermark waits for a chunk. */
    boolean areAtRest(SegmentNotice last) {
        return chunks.cap(Ranges.ALL) == null
                && last.runs().stream()
                        .map(RunState::watermark)
                        .allMatch(mark -> mark.resume().equals(mark.passed()))
                && byId.values().stream().allMatch(run -> run.prefetched == 0 && !run.acked.isBefore(run.handed));
    }

    void add(RunProgress run, Batch<M> batch, BitSet omitted, long nowMillis) {
        inbox.add(
                new RunDelivery<>(session, run, batch, omitted, new Places(batch, chunks.cap(run.flowing)), nowMillis),
                nowMillis);
    }

    void addChunk(RunProgress run, Chunk<M> chunk, long nowMillis) {
        add(run, chunks.add(chunk, nowMillis), Omissions.NONE, nowMillis);
    }

    boolean isOverfull() {
        return chunks.isOverfull();
    }

    /**
     * Starts and stops runs as a notice says.
     *
     * @param flowing the ranges of all its runs
     *
     */
    void follow(SegmentNotice notice, Ranges flowing, long nowMillis) {
        inbox.recordProgress();
        chunks.restrictTo(flowing);
        if (chunks.abandon(notice, nowMillis)) {
            transport.warn(session.segmentId, "a producer has left a chunked message unfinished, and it is skipped");
        }
        Map<Long, RunState> live = new HashMap<>();
        for (RunState run : notice.runs()) {
            live.put(run.id(), run);
            byId.computeIfAbsent(run.id(), id -> new RunProgress(run));
        }
        for (RunProgress run : byId.values()) {
            RunState told = live.get(run.id);
            // A run that was merged into a later one still hands over what it had prefetched.
            run.restrictTo(told != null || run.prefetched > 0 ? flowing : Ranges.NONE);
            if (told != null) {
                run.confirm(watermarkOf(told));
            }
            run.forgetSettled(notice);
        }
        byId.values().removeIf(run -> run.isOver() && !live.containsKey(run.id));
        inbox.skipSpent(nowMillis);
    }

    /** The dispatcher joins no chunks, so it cannot tell that the chunks which a watermark waited for will not come. */
    private Mark watermarkOf(RunState run) {
        boolean waits =
                run.watermark().isBefore(run.position().max(run.start().passed())) || chunks.cap(run.ranges()) != null;
        return waits ? run.watermark() : run.watermark().max(Mark.at(run.position()));
    }

    Offset handedOf(int hash) {
        return furthest(run -> run.handedOf(hash));
    }

    Offset ackedOf(int hash) {
        return furthest(run -> run.ackedOf(hash));
    }

    private Offset furthest(Function<RunProgress, Offset> pointOf) {
        return byId.values().stream().map(pointOf).reduce(Offset.START, Offset::max);
    }

    /** Stops every run, and drops what is prefetched. */
    void stop(long nowMillis) {
        inbox.recordProgress();
        byId.values().forEach(run -> run.restrictTo(Ranges.NONE));
        chunks.restrictTo(Ranges.NONE);
        inbox.drop(session, nowMillis);
    }

    void giveBack() {
        byId.values().forEach(RunProgress::giveBack);
    }

    /** Forgets ranges that are no longer the member's, and warns if the application was still at work on them. */
    void lose(Ranges gone) {
        Ranges evicted = progress().stream()
                .filter(part -> part.acked().isBefore(part.handed()))
                .map(part -> part.ranges().intersect(gone))
                .reduce(Ranges.NONE, Ranges::union);
        Ranges busy = Ranges.around(session.keys.hashesOut().filter(gone::contains), 1)
                .intersect(gone);
        if (!evicted.isEmpty() || !busy.isEmpty()) {
            inbox.evictions++;
            transport.warn(
                    session.segmentId,
                    "ranges " + evicted.union(busy)
                            + " were taken away with messages unacknowledged, which will repeat."
                            + " The revoke deadline passed, or the lease or the connection was lost");
        }
        forget(gone, evicted);
    }

    /** Forgets every run, after a seek or at the end. */
    void loseAll() {
        forget(Ranges.ALL, Ranges.ALL);
        byId.clear();
    }

    private void forget(Ranges gone, Ranges unacknowledged) {
        byId.values().forEach(run -> run.forget(gone));
        inbox.heldIn(session).forEach(delivery -> {
            if (delivery instanceof RunDelivery<M> entry) {
                entry.lost |= unacknowledged.overlaps(entry.stamp.start(), entry.stamp.end());
            }
        });
        session.keys.lose(gone);
    }

    List<Progress> progress() {
        inbox.recordProgress();
        List<Progress> progress = new ArrayList<>();
        Predicate<HashRange> unacknowledged = range -> inbox.heldIn(session)
                .anyMatch(delivery -> delivery instanceof RunDelivery
                        && delivery.stamp.start() <= range.end()
                        && range.start() <= delivery.stamp.end());
        byId.values().forEach(run -> run.report(progress, unacknowledged));
        if (!session.keys.listsAll()) {
            progress.replaceAll(part -> new Progress(part.run(), part.ranges(), Mark.START, part.handed()));
        }
        return progress;
    }
}
