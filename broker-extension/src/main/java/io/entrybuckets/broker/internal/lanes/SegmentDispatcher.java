package io.entrybuckets.broker.internal.lanes;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.history.Cause;
import io.entrybuckets.broker.internal.lanes.history.HandoverLog;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.ReadKind;
import io.entrybuckets.broker.internal.lanes.singly.Omissions;
import io.entrybuckets.broker.internal.lanes.singly.PartOutlet;
import io.entrybuckets.broker.internal.lanes.stored.Stored;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.progress.Attempt;
import io.entrybuckets.proto.internal.progress.DelayReport;
import io.entrybuckets.proto.internal.progress.Holdings;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.Passage;
import io.entrybuckets.proto.internal.progress.PendingAck;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.progress.Retry;
import io.entrybuckets.proto.internal.progress.RunState;
import io.entrybuckets.proto.internal.progress.Sweep;
import io.entrybuckets.proto.internal.progress.TransactionId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The engine: it dispatches one segment to the consumers of one subscription, and enforces one owner per lane.
 *
 * <p>It knows no protocol. A front end calls it for what a consumer says, which changes state and nothing else, and then
 * calls {@link #advance}, which does whatever has become possible. The host's events advance by themselves. After any
 * call, it wants to advance again at {@link #nextDeadlineMillis}. One thread owns it.
 *
 * @param <E> a stored entry
 */
public final class SegmentDispatcher<E> {
    public static final int MAX_LANES = 8192;

    /** The front end of consumers that acknowledge singly leaves members their share, and its claims win over theirs. */
    private static final Epoch SINGLY = new Epoch(Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE);

    private final Host<E> host;
    private final LaneTable table;
    private final KeyTable keys;
    private final CursorWrites writes;
    private final Handovers handovers;
    private final Window<E> window;
    private final Singles singles;
    private final SingleRouter<E> singleRouter;
    private final Router<E> router;
    private final Retries retries;
    private final PendingAcks pendingAcks;
    private final Ending ending;
    private final Map<Long, Holder<E>> holders = new LinkedHashMap<>(2);

    /** Whether some lane may be able to change its phase. */
    private boolean unsettled;

    private long nextRetryMillis = Time.NEVER;

    /** Lanes that have gone back. They flow once that is stored, or the next broker would skip a part of what repeats. */
    private Ranges folded = Ranges.NONE;

    private long foldTicket;

    /** Stored owners keep their lanes, as consumers that are away, until a front end has them join or leave. */
    public SegmentDispatcher(DispatchSettings settings, Stored stored, Host<E> host, HandoverLog log, long nowMillis) {
        this.host = host;
        table = new LaneTable(stored, host.logEnd());
        Watermarks loaded = Objects.requireNonNullElseGet(stored.watermarksWithin(host.logEnd()), table::watermarks);
        keys = new KeyTable(
                table, settings.maxKeys(), stored.keysWithin(host.logEnd()), stored.wallClockMillis(), nowMillis);
        ending = new Ending(loaded.ended());
        writes = new CursorWrites(settings, table, host, loaded.floor().max(stored.floor()), this::presentWatermarks);
        singles = new Singles(
                settings.honoursDelays(), table, keys, host, loaded.parts(), stored.wallClockMillis() - nowMillis);
        singles.onFloorMoved(stored.floor());
        handovers = new Handovers(settings.revokeDeadlineMillis(), table, writes, host, log, singles, this::fold);
        retries = new Retries(table, loaded.waits(), stored.wallClockMillis(), nowMillis);
        pendingAcks = new PendingAcks(table, keys, singles, holders, loaded.pending(), host.transactions());
        window = new Window<>(host);
        singleRouter = new SingleRouter<>(settings.revokeDeadlineMillis(), singles, window, pendingAcks, host);
        router = new Router<>(
                window,
                handovers,
                singleRouter,
                new Omissions<>(singles.inheritance, host.singleEntries(), host::slice),
                host);
        stored.owners().owners().forEach(owner -> holders.computeIfAbsent(owner.memberId(), Holder::new));
        // Their lanes may have been granted after the last record of the parts was stored.
        singles.beforeHandovers(holders.values());
        singles.afterHandovers(holders.values());
    }

    // ---- What a consumer does

    /** It connects, or starts over. Its lanes are stopped, until it says how far it had got. */
    public void join(long id, Outlet<E> outlet, long nowMillis) {
        Holder<E> holder = holders.computeIfAbsent(id, Holder::new);
        holder.outlet = outlet;
        holder.sweep = null;
        holder.consent = Passage.NONE;
        holder.acknowledgedAtMillis = nowMillis;
        handovers.stop(holder, table.heldBy(id));
        unsettled = true;
    }

    /** One that acknowledges singly connects. It keeps its account in {@link #singles}. */
    public void join(long id, PartOutlet<E> outlet, long nowMillis) {
        Holder<E> holder = holders.computeIfAbsent(id, Holder::new);
        holder.partOutlet = outlet;
        holder.holds = Holds.NONE;
        holder.acknowledgedAtMillis = nowMillis;
        table.setStored(id, false);
    }

    /** Such a consumer owns these slices. Any others that it had are free at once, and nothing is sent of the paused ones. */
    public void own(long id, long slices, long paused, long nowMillis) {
        release(id, Slices.ranges(slices), Cause.REASSIGNED, nowMillis);
        claim(id, SINGLY, Slices.ranges(slices));
        hold(id, new Holds(Ranges.NONE, Slices.ranges(paused), Ranges.NONE));
    }

    /** Such a consumer has acknowledged some parts. */
    public void onAcknowledgedSingly(long id, long nowMillis) {
        Holder<E> holder = holders.get(id);
        if (holder != null) {
            holder.acknowledgedAtMillis = nowMillis;
        }
        onPartsChanged(nowMillis);
    }

    public void onPartsChanged(long nowMillis) {
        writes.touch(nowMillis);
    }

    /** It wants these ranges and no others. Where claims overlap, the one with the later epoch wins. */
    public void claim(long id, Epoch epoch, Ranges ranges) {
        Holder<E> holder = holder(id);
        unsettled |= !holder.claims.equals(ranges) || !holder.epoch.equals(epoch);
        holder.epoch = epoch;
        holder.claims = ranges;
    }

    public void hold(long id, Holds holds) {
        unsettled |= !holder(id).holds.equals(holds);
        holder(id).holds = holds;
    }

    /** These keys may go on in child segments, though it retains their ranges. */
    public void consent(long id, Passage keys) {
        holder(id).consent = keys;
    }

    /**
     * Takes how far single keys have come, in the lanes that some progress counts for. It must come before that progress,
     * which passes the keys that are behind.
     *
     * @param complete whether those lanes have no other such keys
     */
    public void listKeys(
            long id, List<Progress> progress, boolean complete, List<KeyProgress> changed, long nowMillis) {
        Holder<E> holder = holder(id);
        singles.onProgress(holder, withinLog(progress));
        holder.spokenOf = withinLog(progress).stream()
                .map(part -> table.heldSince(id, part.ranges(), part.run()))
                .reduce(Ranges.NONE, Ranges::union);
        if (complete || !changed.isEmpty()) {
            // A lane that starts again tells its consumer of its keys.
            Ranges overruled = keys.accept(holder.spokenOf, complete, changed, host.logEnd(), nowMillis);
            handovers.stopIfFlowing(holder, overruled);
            unsettled |= !overruled.isEmpty();
        }
    }

    /** It wants to read again what some of its keys have missed, in place of any sweep that is under way. */
    public void sweep(long id, Sweep sweep) {
        holder(id).sweep = new Sweeping(sweep);
    }

    /**
     * Takes what has become of the delayed entries that it was sent.
     *
     * @param held those that it still has, if it has dropped all others; or else null
     */
    public void listDelayed(long id, List<DelayReport.Outcome> outcomes, @Nullable List<Offset> held, long nowMillis) {
        for (DelayReport.Outcome outcome : outcomes) {
            if (outcome.againInMillis() != DelayReport.Outcome.ACKNOWLEDGED) {
                singles.delays.putBack(outcome.entry(), id, outcome.againInMillis(), nowMillis);
            } else if (singles.delays.mayHave(outcome.entry())) {
                singles.parts.finish(outcome.entry());
            }
        }
        if (held != null) {
            singles.delays.keepOnly(id, held);
            unsettled = true;
        }
    }

    /** Another consumer has taken over its id, and nothing that the earlier one may still say counts. */
    public void succeed(long id) {
        forgetRunsBefore(id, table.takeRun());
        writes.onOwnersChanged();
    }

    /** Takes the progress that is about its own lanes and within the log, and ignores the rest. */
    public void acknowledge(long id, List<Progress> progress, long nowMillis) {
        for (Progress part : withinLog(progress)) {
            if (table.acknowledge(table.heldSince(id, part.ranges(), part.run()), part.acked())) {
                holder(id).acknowledgedAtMillis = nowMillis;
                unsettled |= handovers.nextDeadlineMillis() != Time.NEVER;
            }
        }
        writes.touch(nowMillis);
    }

    /** It hands over nothing more in the lanes that were stopped, and its application has got this far in them. */
    public void settle(long id, List<Progress> progress) {
        unsettled |= handovers.settle(holder(id), withinLog(progress));
    }

    /** It will never speak of an older run again, so lanes that it gained at different times can merge. */
    public void forgetRunsBefore(long id, long run) {
        table.update(table.heldBy(id), lane -> lane.countingFrom(Math.min(run, table.nextRun())));
    }

    /** It takes a hash back to a message that has failed. Saying so again changes nothing. */
    public void retry(long id, Retry retry, long nowMillis) {
        if (retries.accept(id, retry, nowMillis)) {
            handovers.stop(holder(id), retry.attempt().ranges());
            unsettled = true;
        }
    }

    /** These are all its acknowledgements in open transactions. Returns those that the front end must now enlist. */
    public List<TransactionId> acknowledgeOnCommit(long id, List<PendingAck> acks) {
        unsettled |= !pendingAcks.isEmpty();
        List<TransactionId> fresh = pendingAcks.accept(holder(id), acks, host.logEnd());
        if (fresh != null) {
            writes.writeSoon();
        }
        return fresh == null ? List.of() : fresh;
    }

    /** Its connection is gone. It keeps its lanes, and nothing is sent of them. */
    public void disconnect(long id) {
        Holder<E> holder = holder(id);
        holder.outlet = null;
        holder.claims = Ranges.NONE;
        handovers.stopIfFlowing(holder, Ranges.ALL);
        unsettled = true;
    }

    /** It claims nothing any more, and its lanes but the {@code kept} ones are free at once, acknowledged or not. */
    public void release(long id, Ranges kept, Cause cause, long nowMillis) {
        holder(id).claims = Ranges.NONE;
        handovers.release(holder(id), table.heldBy(id).minus(kept), cause, nowMillis);
        unsettled = true;
    }

    /** It is forgotten, with any lanes that it still has. */
    public void leave(long id, Cause cause, long nowMillis) {
        release(id, Ranges.NONE, cause, nowMillis);
        holders.remove(id);
        table.setStored(id, true);
        pendingAcks.onLeft(id);
        writes.writeSoon();
    }

    // ---- What a front end may ask

    public Singles singles() {
        return singles;
    }

    public Ranges heldBy(long id) {
        return table.heldBy(id);
    }

    /** Returns the lanes of which it may have an unacknowledged message, on its way or in hand, or state to save. */
    public Ranges inUseBy(long id) {
        Ranges inUse = table.heldBy(id, lane -> !lane.isAcknowledged() || lane.is(Lane.Phase.STOPPING));
        for (Run run : holder(id).runs) {
            inUse = inUse.union(table.where(run.ranges, lane -> !lane.hasAcknowledged(run)));
        }
        Ranges passed = keys.holes().union(Ranges.around(singles.delays.hashesWith(id), KeyTable.MAX_HOLES));
        return inUse.union(retainedBy(id)).union(passed.intersect(table.heldBy(id)));
    }

    public Ranges retainedBy(long id) {
        return holder(id).holds.retained().intersect(table.heldBy(id));
    }

    /** The {@code asked} attempts are listed too, even one whose message has been skipped meanwhile. */
    public Holdings holdingsOf(long id, List<Attempt> asked) {
        Ranges held = table.heldBy(id);
        List<Attempt> open =
                retries.open().stream().map(Watermarks.Wait::attempt).toList();
        return new Holdings(
                table.tenures(id),
                table.nextRun(),
                table.where(held, Lane::isRevoked),
                ending.ended(),
                Stream.concat(open.stream(), asked.stream())
                        .filter(attempt -> held.contains(attempt.hash()))
                        .distinct()
                        .toList(),
                open.size(),
                pendingAcks.verdictsFor(id, writes.stored()),
                held.isEmpty()
                        ? 0
                        : host.entriesFrom(table.lowestWatermark(held).passed()));
    }

    /** Returns the keys of some ranges that are not where their lanes are. Their waits count from now. */
    public List<KeyProgress> keysIn(Ranges ranges, long nowMillis) {
        return keys.in(ranges, nowMillis);
    }

    /** Whether a delayed entry of its lanes may be due and not sent. */
    public boolean owesDelayed(long id, long nowMillis) {
        return !singles.delays.isEmpty()
                && (singles.delays.unsearched() != null
                        || !singles.delays
                                .due(table.heldBy(id), false, host.logEnd(), 1, nowMillis)
                                .isEmpty());
    }

    /** Returns how many more keys it may list. */
    public int roomForKeys(long id) {
        return keys.roomFor(table.heldBy(id));
    }

    public List<RunState> runsOf(long id) {
        return holder(id).runs.stream()
                .map(run -> new RunState(run.id, run.ranges, run.start, table.lowestWatermark(run.ranges), run.next))
                .toList();
    }

    /** Whether any lane of this sealed segment is acknowledged to its end, stored or not. */
    public boolean hasReachedEnd() {
        return ending.isReached();
    }

    /** Returns the ranges that are durably acknowledged to the end and not retained, or null until the segment is known to be sealed. */
    public @Nullable Ranges finished() {
        return ending.finished();
    }

    /** Returns the lanes of this sealed segment that are acknowledged to its end, stored or not, but for the keys that are behind. */
    public Ranges atEnd() {
        return ending.atEnd();
    }

    public Passage passage() {
        return ending.passage();
    }

    /** Changes when the subscription is moved by a seek. */
    public long incarnation() {
        return table.incarnation();
    }

    public Offset logEnd() {
        return host.logEnd();
    }

    public Proof proof() {
        return writes;
    }

    /** Whether progress names a position that no run of this dispatcher can have reached. */
    public boolean isImpossible(Progress progress) {
        return !table.mayBeForeign(progress.run()) && host.logEnd().isBefore(progress.furthest());
    }

    /** Whether the ring may be cut so many more times, so many more hashes may wait for a retry, and so many keys be listed. */
    public boolean hasRoomFor(int cuts, int moreRetries, int listedKeys) {
        return table.size() + cuts <= MAX_LANES && !retries.isOverfull(moreRetries) && !keys.isOverfull(listedKeys);
    }

    /** Describes the whole ring. An owner that has acknowledged nothing for {@code silenceMillis} counts as silent. */
    public List<RingMap.Piece<LaneState>> lanes(int silenceMillis, long nowMillis) {
        singles.moveWatermarks();
        return new LaneSurvey(table, holders.values(), ending.end())
                .owners(nowMillis - silenceMillis)
                .retries(retries, nowMillis)
                .claimants()
                .lanes();
    }

    /** Returns the memory that parts, bequests and delayed entries take. */
    public long singlesBytes() {
        return singles.heldBytes();
    }

    public boolean isInWindow(Offset entry) {
        return window.holds(entry);
    }

    public long windowBytes() {
        return window.bytes();
    }

    // ---- What the host tells

    /** A read has covered the log up to {@code to}. */
    public void onRead(ReadKind kind, List<LogEntry<E>> entries, Offset to, long nowMillis) {
        singles.onRead(entries);
        window.add(kind, entries, to);
        writes.touch(nowMillis);
        advance(nowMillis);
    }

    public void onReadFailed(ReadKind kind, long nowMillis) {
        window.failed(kind, nowMillis);
        advance(nowMillis);
    }

    /** A fetch has found these of its entries. The others are gone, or are not for consumers. */
    public void onFetched(List<LogEntry<E>> found, long nowMillis) {
        singleRouter.fetches.onFetched(found);
        writes.touch(nowMillis);
        advance(nowMillis);
    }

    public void onFetchFailed(long nowMillis) {
        singleRouter.fetches.onFailed(nowMillis);
    }

    public void onOwnersStored(boolean success, long nowMillis) {
        writes.onOwnersStored(success, nowMillis);
        reconsider(nowMillis);
    }

    public void onWatermarksStored(boolean success, long nowMillis) {
        writes.onWatermarksStored(success, nowMillis);
        if (success) {
            pendingAcks.onStored(requireNonNull(writes.stored()));
        }
        if (!folded.isEmpty() && writes.isGiven(foldTicket)) {
            folded = Ranges.NONE;
            unsettled = true;
        }
        advance(nowMillis);
    }

    /** The transaction's coordinator will keep its outcome for us. */
    public void onEnlisted(TransactionId id, long nowMillis) {
        pendingAcks.onEnlisted(id);
        advance(nowMillis);
    }

    public void onTransactionEnded(TransactionId id, boolean committed, long nowMillis) {
        pendingAcks.onEnded(id, committed);
        writes.touch(nowMillis);
        reconsider(nowMillis);
    }

    /** Nothing more will be written to the log. */
    public void onSealed(long nowMillis) {
        if (ending.onSealed(host.logEnd())) {
            writes.writeSoon();
        }
        advance(nowMillis);
    }

    /** Pulsar has moved the mark-delete position by itself: for a TTL, a quota or an operator's skip. */
    public void onFloorMoved(Offset floor, long nowMillis) {
        // A consumer may be waiting for chunks that are gone.
        Ranges ofChunks = table.where(
                Ranges.ALL,
                lane -> lane.watermark()
                        .resume()
                        .isBefore(floor.min(lane.watermark().passed())));
        Ranges ofKeys = keys.cutAt(floor);
        singles.onFloorMoved(floor);
        for (Holder<E> holder : inRows()) {
            // Or it would go on with what it has prefetched, in lanes that count as acknowledged.
            handovers.stopIfFlowing(
                    holder,
                    table.where(inUseBy(holder.id), lane -> lane.watermark().isBefore(floor))
                            .union(ofKeys)
                            .union(ofChunks));
        }
        table.acknowledge(Ranges.ALL, Mark.at(floor));
        holders.values().forEach(holder -> holder.runs.forEach(run -> run.next = run.next.max(floor)));
        writes.writeSoon();
        reconsider(nowMillis);
    }

    /** An operator skips a hash's first unacknowledged message. Its owner drops what it has prefetched of that hash. */
    public void onSkip(int hash, Offset message, Offset after, long nowMillis) {
        singles.parts.skip(message);
        singles.reach.onWatermark(after);
        table.update(
                Ranges.of(hash, hash),
                lane -> lane.acknowledgedTo(lane.watermark().passing(after)));
        restart(hash, nowMillis);
    }

    /** As {@link #onSkip}, for the message that a key which is behind waits at. Returns false if it waits at no such. */
    public boolean onSkipBehind(int key, Offset message, Offset after, long nowMillis) {
        boolean skipped = keys.skip(key, message, after);
        if (skipped) {
            restart(KeyProgress.hashOf(key), nowMillis);
        }
        return skipped;
    }

    /** As {@link #onSkip}, for a message that a stock consumer has. Returns false if none has. */
    public boolean onSkipPart(Offset message, long nowMillis) {
        boolean skipped = singles.parts.skip(message);
        writes.writeSoon();
        advance(nowMillis);
        return skipped;
    }

    private void restart(int hash, long nowMillis) {
        inRows().forEach(holder -> handovers.stopIfFlowing(holder, Ranges.of(hash, hash)));
        writes.writeSoon();
        reconsider(nowMillis);
    }

    /** Empties the window and stores what has changed, even behind a write in flight. No call may follow. */
    public void close(long nowMillis) {
        window.trim(null);
        writes.close(nowMillis);
    }

    // ---- Time

    public void advance(long nowMillis) {
        unsettled |= singles.takeNews();
        if (unsettled || Math.min(nextRetryMillis, handovers.nextDeadlineMillis()) <= nowMillis) {
            unsettled = false;
            writes.setProving(holders.isEmpty() || !inRows().isEmpty());
            Ranges waiting = retries.waiting(nowMillis);
            nextRetryMillis = retries.nextDueAtMillis(nowMillis);
            handovers.advance(holders.values(), () -> waiting.union(pendingAcks.abortOrphans()), nowMillis);
        }
        boolean searching = singles.delays.unsearched() != null;
        deliver(nowMillis);
        if (searching && singles.delays.unsearched() == null) {
            // A consumer that knows no delays must go back to those that were found, and may be waiting to.
            inRows().stream()
                    .filter(holder ->
                            holder.outlet != null && !holder.outlet.followsKeys() && !singles.delays.isEmpty())
                    .forEach(holder -> handovers.stopIfFlowing(holder, Ranges.ALL));
            writes.touch(nowMillis);
            reconsider(nowMillis);
        }
        if (ending.end() != null && trackEnd()) {
            holders.values().forEach(Holder::onChanged);
            deliver(nowMillis);
        }
        writes.advance(nowMillis);
    }

    public long nextDeadlineMillis() {
        return Math.min(
                Math.min(nextRetryMillis, handovers.nextDeadlineMillis()),
                Math.min(
                        Math.min(window.nextDeadlineMillis(), singleRouter.nextDeadlineMillis()),
                        writes.nextDeadlineMillis()));
    }

    private void reconsider(long nowMillis) {
        unsettled = true;
        advance(nowMillis);
    }

    private void deliver(long nowMillis) {
        router.deliver(holders, writes.isFresh(nowMillis), ending.end(), nowMillis);
        if (singleRouter.takeMoved()) {
            writes.touch(nowMillis);
        }
    }

    private boolean trackEnd() {
        skipForeignEntries();
        return ending.track(table, keys, writes, holders.values(), !singles.delays.isEmpty());
    }

    private Ranges fold(Ranges lanes) {
        if (singles.delays.unsearched() != null) {
            return Ranges.NONE;
        }
        Ranges moved = keys.foldInto(lanes.minus(ending.ended())).union(singles.foldInto(lanes));
        if (!moved.isEmpty()) {
            pendingAcks.forget(moved);
            folded = folded.union(moved);
            foldTicket = writes.request();
        }
        return lanes.minus(folded);
    }

    private Watermarks presentWatermarks(long nowMillis) {
        skipForeignEntries();
        singles.moveWatermarks();
        if (writes.areOwnersStored() && !table.heedsEarlierRuns()) {
            singles.delays.onNoneUnseen();
        }
        Watermarks record = new Watermarks(
                table.incarnation(),
                table.watermarks().lanes(),
                retries.open(),
                pendingAcks.list(),
                keys.stored(nowMillis),
                ending.ended(),
                singles.stored());
        if (singles.deleteDone(record)) {
            writes.writeSoon();
        }
        return record;
    }

    private void skipForeignEntries() {
        inRows().forEach(holder -> holder.runs.forEach(table::skipForeignEntries));
    }

    /** Returns the consumers that acknowledge in a row. */
    private List<Holder<E>> inRows() {
        return holders.values().stream().filter(holder -> !holder.isSingly()).toList();
    }

    private List<Progress> withinLog(List<Progress> progress) {
        Offset logEnd = host.logEnd();
        return progress.stream()
                .filter(part -> !logEnd.isBefore(part.furthest()))
                .toList();
    }

    private Holder<E> holder(long id) {
        return requireNonNull(holders.get(id), "the consumer has not joined");
    }
}
