package io.entrybuckets.client.internal.member;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Attempt;
import io.entrybuckets.proto.internal.wire.Holdings;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Requests;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A member's conversation with the dispatcher of one segment.
 *
 * <p>A reconnect and a flip are the same step, {@link #restart}: drop what was prefetched, report what was handed, and go
 * on from there in new runs. A lapsed lease only pauses: the notice that renews it also says which lanes are left.
 */
final class SegmentSession<M> {
    final long segmentId;
    final Channel channel;
    final Credit credit;
    private final Transport transport;
    private final MemberSettings settings;
    private final Inbox<M> inbox;
    private final LongSupplier sessionNumbers;

    /** By id, so the oldest first. */
    private final SortedMap<Long, RunProgress> runs = new TreeMap<>();

    private final Chunks<M> chunks = new Chunks<>();
    private final RetryRequests retries = new RetryRequests();
    private final Lease lease = new Lease();
    private final Doubt doubt = new Doubt();
    private boolean hasSeenChunks;

    private Epoch epoch = Epoch.NONE;
    private Ranges claims = Ranges.NONE;
    private Ranges paused = Ranges.NONE;
    private Ranges gated = Ranges.NONE;
    private Ranges retained = Ranges.NONE;
    private boolean exclusive;

    /** From the last notice of any session, since the member keeps its lanes while it reconnects. */
    private Holdings holdings = Holdings.NONE;

    /** What it has stopped owning since the application's ownership was last looked at. */
    private Ranges lost = Ranges.NONE;

    private long endedAtMillis = Time.LONG_AGO;

    private long session;
    private @Nullable SegmentNotice notice;
    private Ranges flowing = Ranges.NONE;
    private long incarnation;
    private long metAtMillis = Time.NEVER;
    private int entriesReceived;
    private long reportAtMillis = Time.NEVER;
    private boolean awaitedByOthers;

    SegmentSession(
            long segmentId,
            Ranges assigned,
            Transport transport,
            MemberSettings settings,
            Inbox<M> inbox,
            LongSupplier sessionNumbers) {
        this.segmentId = segmentId;
        this.transport = transport;
        this.settings = settings;
        this.inbox = inbox;
        this.sessionNumbers = sessionNumbers;
        exclusive = assigned.isEmpty() || assigned.isAll();
        channel = new Channel(transport, Identity.Role.DATA, segmentId, exclusive ? Ranges.ALL : assigned);
        credit = new Credit(channel);
    }

    /** Returns the last notice of this session, or null before its hello. */
    @Nullable
    SegmentNotice notice() {
        return notice;
    }

    /** Returns when the member first heard of the dispatcher's present incarnation, or {@link Time#NEVER}. */
    long metAtMillis() {
        return metAtMillis;
    }

    /** Whether closing the link would give up nothing. */
    boolean isIdle() {
        return runs.isEmpty()
                && retained.isEmpty()
                && inbox.ackQueue.pendingIn(this).isEmpty();
    }

    Holdings holdings() {
        return holdings;
    }

    Ranges claims() {
        return claims;
    }

    Ranges retained() {
        return retained.intersect(holdings.held());
    }

    Ranges flowing() {
        return flowing;
    }

    boolean holdsClaims() {
        return holdings.held().covers(claims);
    }

    boolean hasNewsOfLoss() {
        return settings.tracksOwnership() && !lost.isEmpty();
    }

    Ranges takeLost() {
        Ranges taken = lost;
        lost = Ranges.NONE;
        return taken;
    }

    /** Returns when more of the member's own ranges were last acknowledged to the segment's end. */
    long endedAtMillis() {
        return endedAtMillis;
    }

    /** Adds the state of the ranges that are assigned here or still held. {@code shut} is what the gate holds. */
    void describe(Ranges assigned, Ranges shut, List<RangeState> out, long nowMillis) {
        Map<RangeState.Reason, Ranges> reasons = new LinkedHashMap<>();
        reasons.put(RangeState.Reason.NO_BROKER, notice == null ? Ranges.ALL : Ranges.NONE);
        reasons.put(RangeState.Reason.REVOKING, holdings.revoking());
        reasons.put(RangeState.Reason.GATE, shut);
        reasons.put(RangeState.Reason.RETRY, retries.ranges().minus(flowing).union(retries.unansweredRanges()));
        reasons.put(RangeState.Reason.HANDOVER, Ranges.ALL.minus(flowing));
        reasons.put(hasLease(nowMillis) ? RangeState.Reason.FLOWING : RangeState.Reason.NO_LEASE, Ranges.ALL);
        Ranges rest = assigned.union(holdings.held());
        for (Map.Entry<RangeState.Reason, Ranges> reason : reasons.entrySet()) {
            Ranges ranges = rest.intersect(reason.getValue());
            rest = rest.minus(ranges);
            if (!ranges.isEmpty()) {
                out.add(new RangeState(segmentId, ranges, reason.getKey(), holdings.backlogEntries()));
            }
        }
    }

    /** Whether all that the member claims here is flowing. */
    boolean isSettled() {
        return flowing.union(paused).union(retries.ranges()).covers(claims);
    }

    /**
     * Sets what the member wants of this segment.
     *
     * @param open the part of {@code assigned} that the gate lets through
     */
    void want(Epoch newEpoch, Ranges assigned, Ranges open, long windowBytes, long nowMillis) {
        credit.window.setFull(windowBytes);
        if (!assigned.isEmpty() && assigned.isAll() != exclusive) {
            exclusive = assigned.isAll();
            channel.change(segmentId, assigned);
        }
        // An application that is told of its keys needs to know that they stay before they leave the parent.
        Ranges wanted = settings.tracksOwnership() ? assigned : open;
        if (!wanted.equals(claims) || !assigned.minus(open).equals(gated) || !newEpoch.equals(epoch)) {
            claims = wanted;
            // From the claim on, or a segment that is sealed at once could open its children to others first.
            retained = settings.tracksOwnership() ? retained.union(wanted.minus(holdings.ended())) : retained;
            paused = wanted.minus(open);
            gated = assigned.minus(open);
            epoch = newEpoch;
            report(false, nowMillis);
        }
    }

    void retain(Ranges ranges, long nowMillis) {
        if (!ranges.equals(retained)) {
            retained = ranges;
            report(false, nowMillis);
        }
    }

    /** Asks what is finished as of that time, unless it has done so. */
    void wantNoticeSince(long millis, long nowMillis) {
        long askAtMillis = doubt.raise(millis, nowMillis);
        if (askAtMillis <= nowMillis) {
            report(false, nowMillis);
        } else if (askAtMillis < reportAtMillis) {
            reportAtMillis = askAtMillis;
            transport.wakeAt(askAtMillis);
        }
    }

    /** Returns the time as of which a notice is known to be true of what is finished. */
    long trueAsOfMillis(SegmentNotice told) {
        return doubt.trueAsOfMillis(told);
    }

    // ---- From the network

    void onAttached(Link link, long nowMillis) {
        if (channel.onAttached(link, nowMillis)) {
            restart(nowMillis);
        }
    }

    void onDetached(Link link, long nowMillis) {
        if (channel.onDetached(link)) {
            stopAll(nowMillis);
        }
    }

    /** Returns whether the subscription has been moved by a seek since the notice before. */
    boolean onNotice(Link link, SegmentNotice next, long nowMillis) {
        if (!channel.isCurrent(link) || next.session() != session || !checkCount(next.entriesSent(), nowMillis)) {
            return false;
        }
        if (channel.onNotice()) {
            credit.onNewConnection();
        }
        boolean moved = metAtMillis != Time.NEVER && incarnation != next.incarnation();
        incarnation = next.incarnation();
        metAtMillis = moved ? nowMillis : Math.min(metAtMillis, nowMillis);
        if (moved) {
            // The claims passed the gate before the seek, so whatever the dispatcher has sent for them is dropped.
            claims = Ranges.NONE;
            lose(Ranges.ALL, Ranges.ALL);
            runs.clear();
            holdings = Holdings.NONE;
            retries.onNotice(holdings, Ranges.ALL);
            restart(nowMillis);
            return true;
        }
        // A commit comes first, because it may be why a range has been released. A failure may start a new session.
        inbox.ackQueue.onVerdicts(this, next.holdings().verdicts(), nowMillis);
        if (next.session() != session) {
            return false;
        }
        Ranges flowingBefore = flowing;
        Ranges revokingBefore = holdings.revoking();
        Ranges gone = followHoldings(next.holdings(), nowMillis);
        notice = next;
        if (lease.onNotice(next, nowMillis)) {
            credit.window.onRenewed(nowMillis - Lease.askedAtMillis(next), next.leaseMillis());
        }
        followRuns(next, nowMillis);
        if (hasLease(nowMillis)) {
            inbox.unpark(this, nowMillis);
        }
        // The dispatcher waits to hear how far the application got in what it has just stopped.
        if (!flowing.covers(flowingBefore) || !revokingBefore.covers(holdings.revoking()) || !gone.isEmpty()) {
            report(false, nowMillis);
        }
        return false;
    }

    void onEntry(Link link, long runId, int count, Batch<M> batch, long nowMillis) {
        RunProgress run = admit(link, runId, count, batch, nowMillis);
        if (run != null) {
            enqueue(run, batch, nowMillis);
        }
    }

    void onChunk(Link link, long runId, int count, Chunk<M> chunk, long nowMillis) {
        RunProgress run = admit(link, runId, count, chunk.entry(), nowMillis);
        if (run != null) {
            hasSeenChunks = true;
            enqueue(run, chunks.add(chunk, nowMillis), nowMillis);
            if (chunks.isOverfull()) {
                transport.fail(
                        segmentId,
                        "over " + Chunks.MAX_UNFINISHED + " chunked messages, or " + Chunks.MAX_UNFINISHED_MEGABYTES
                                + " MB of them, are unfinished at once. Use fewer producers of them");
            }
        }
    }

    private void enqueue(RunProgress run, Batch<M> batch, long nowMillis) {
        inbox.add(this, run, batch, chunks.cap(run.flowing, batch.start()), nowMillis);
    }

    /** Counts an entry in, and returns its run, or null if it is to be dropped. */
    private @Nullable RunProgress admit(Link link, long runId, int count, Batch<M> batch, long nowMillis) {
        if (!channel.isCurrent(link)) {
            return null;
        }
        if (notice == null) {
            // It was on its way when the session before this one ended.
            credit.giveBack(batch.permits(), 0);
            return null;
        }
        RunProgress run = runs.get(runId);
        if (run == null) {
            transport.fail(segmentId, "entry " + batch.start() + " belongs to no run that the broker has announced");
        } else if (checkCount(count, nowMillis)) {
            entriesReceived = SegmentNotice.nextCount(count);
            credit.onReceived(batch.cost());
            return run;
        }
        return null;
    }

    private boolean checkCount(int count, long nowMillis) {
        if (count != entriesReceived) {
            stopAll(nowMillis);
            transport.fail(
                    segmentId,
                    "Pulsar's client has dropped an entry that it could not read, as its log explains: the entry is"
                            + " corrupt. Nothing after it was handed over. Skip it, or use a stock consumer");
        }
        return count == entriesReceived;
    }

    /** Returns the ranges that the member no longer owns, or has not owned without a break. */
    private Ranges followHoldings(Holdings next, long nowMillis) {
        Ranges kept = next.held().minus(next.since(holdings.nextRun()));
        Ranges gone = holdings.held().minus(kept);
        if (!gone.isEmpty()) {
            Ranges evicted = progress().stream()
                    .filter(part -> part.acked().isBefore(part.handed()))
                    .map(part -> part.ranges().intersect(gone))
                    .reduce(Ranges.NONE, Ranges::union);
            if (!evicted.isEmpty()) {
                inbox.evictions++;
                transport.warn(
                        segmentId,
                        "ranges " + evicted + " were taken away with messages unacknowledged, which will repeat."
                                + " The revoke deadline passed, or the lease or the connection was lost");
            }
            lose(gone, evicted);
        }
        if (!holdings.ended().covers(next.ended().intersect(next.held()))) {
            endedAtMillis = nowMillis;
        }
        retries.onNotice(next, gone);
        holdings = next;
        return gone;
    }

    private void lose(Ranges gone, Ranges unacknowledged) {
        lost = lost.union(gone);
        runs.values().forEach(run -> run.forget(gone));
        inbox.heldIn(this)
                .forEach(delivery ->
                        delivery.lost |= unacknowledged.overlaps(delivery.stamp.start(), delivery.stamp.end()));
    }

    private void followRuns(SegmentNotice next, long nowMillis) {
        inbox.recordProgress();
        flowing = Ranges.NONE;
        Map<Long, SegmentNotice.Run> live = new HashMap<>();
        for (SegmentNotice.Run run : next.runs()) {
            flowing = flowing.union(run.ranges());
            live.put(run.id(), run);
            runs.computeIfAbsent(run.id(), id -> new RunProgress(run, retries.unansweredRanges()));
        }
        for (RunProgress run : runs.values()) {
            SegmentNotice.Run told = live.get(run.id);
            // A run that was merged into a later one still hands over what it had prefetched.
            run.restrictTo(told != null || run.prefetched > 0 ? flowing : Ranges.NONE);
            if (told != null) {
                run.confirm(told.watermark());
            }
            run.forgetSettled(next);
        }
        runs.values().removeIf(run -> run.isOver() && !live.containsKey(run.id));
        awaitedByOthers = next.sealed() || !flowing.covers(next.held());
        chunks.restrictTo(flowing);
        inbox.skipSpent(nowMillis);
        for (Chunks.Freed freed : chunks.abandon(next, nowMillis)) {
            transport.warn(segmentId, "a producer has left a chunked message unfinished, and it is skipped");
            enqueue(requireNonNull(runs.get(freed.run())), new Empty<>(freed.entry(), HashRange.ALL, 0, 0), nowMillis);
        }
    }

    // ---- From the inbox

    boolean hasLease(long nowMillis) {
        return lease.isValid(nowMillis);
    }

    boolean hasLapsed(long nowMillis) {
        return lease.hasLapsed(nowMillis);
    }

    int failuresOf(Offset entry, int index) {
        return retries.failuresOf(entry, index);
    }

    /** Takes a hash back to a point. Returns false if too many hashes wait already. */
    boolean retry(Requests.Retry retry, Offset from, long nowMillis) {
        Attempt attempt = retry.attempt();
        if (!retries.hasRoomFor(attempt.hash())) {
            return false;
        }
        inbox.recordProgress();
        retries.ask(retry);
        runs.values().forEach(run -> run.rewind(attempt.ranges(), from));
        chunks.restrictTo(Ranges.ALL.minus(attempt.ranges()));
        inbox.skipSpent(nowMillis);
        report(false, nowMillis);
        return true;
    }

    /** Goes back to what is acknowledged. The runs have been stopped. */
    void rewind(long nowMillis) {
        runs.values().forEach(RunProgress::giveBack);
        restart(nowMillis);
    }

    void reportNow(long nowMillis) {
        report(false, nowMillis);
    }

    void wakeAt(long millis) {
        transport.wakeAt(millis);
    }

    /** Returns whether messages may be handed over. If not, this segment's have left the inbox's queue. */
    boolean checkLease(long nowMillis) {
        if (hasLease(nowMillis)) {
            return true;
        }
        // Dropping them would not do: an entry that takes longer than a lease to arrive would never be handed over.
        if (inbox.park(this, nowMillis)) {
            inbox.leaseLosses++;
            credit.window.onLeaseLapsed();
            transport.warn(
                    segmentId,
                    "the lease has run out, as this process, the broker or the link between them is slow. Nothing more"
                            + " is handed over until the broker grants another; unacknowledged messages may go to"
                            + " another member");
        }
        return false;
    }

    void onProgress(long nowMillis) {
        long delayMillis = awaitedByOthers ? Math.min(1, settings.ackGroupMillis()) : settings.ackGroupMillis();
        if (nowMillis + delayMillis < reportAtMillis) {
            reportAtMillis = nowMillis + delayMillis;
            transport.wakeAt(reportAtMillis);
        }
    }

    void onConsumed(long nowMillis) {
        if (credit.isHalfSpent()) {
            report(false, nowMillis);
        }
    }

    // ---- Time and the end

    void onTick(long nowMillis) {
        channel.onTick(nowMillis);
        if (lease.wasGranted() && !flowing.isEmpty()) {
            checkLease(nowMillis);
        }
        if (Math.min(reportAtMillis, lease.renewAtMillis()) <= nowMillis) {
            report(false, nowMillis);
        }
        transport.wakeAt(Math.min(reportAtMillis, lease.renewAtMillis()));
    }

    /** Reports the last acknowledgements and gives up every lane. */
    void close(long nowMillis) {
        inbox.ackQueue.onClosing(this);
        stopAll(nowMillis);
        claims = Ranges.NONE;
        report(true, nowMillis);
        lose(Ranges.ALL, Ranges.ALL);
        channel.close();
    }

    void restart(long nowMillis) {
        stopAll(nowMillis);
        session = sessionNumbers.getAsLong();
        entriesReceived = 0;
        credit.onNewSession();
        lease.renewAt(nowMillis);
        report(false, nowMillis);
    }

    void stopAll(long nowMillis) {
        inbox.recordProgress();
        runs.values().forEach(run -> run.restrictTo(Ranges.NONE));
        flowing = Ranges.NONE;
        chunks.restrictTo(flowing);
        notice = null;
        lease.end();
        inbox.drop(this, nowMillis);
    }

    private void report(boolean leaving, long nowMillis) {
        reportAtMillis = Time.NEVER;
        if (!channel.isAttached()) {
            lease.renewAt(Time.NEVER);
            return;
        }
        boolean wantsProof = doubt.isOpen(notice);
        boolean wantsLease = lease.onReport(notice, wantsProof, nowMillis);
        if (wantsLease) {
            doubt.onLeaseRequested(nowMillis);
        }
        transport.wakeAt(lease.renewAtMillis());

        // Progress does not show a message that came between the chunks of another.
        boolean holdsUnreported = hasSeenChunks && inbox.heldIn(this).anyMatch(delivery -> delivery.cap != null);
        Requests requests = new Requests(
                holdsUnreported ? Ranges.ALL : retained,
                paused,
                gated,
                retries.unanswered(),
                inbox.ackQueue.pendingIn(this),
                wantsProof);
        long seen = notice == null ? 0 : notice.number();
        channel.send(new SegmentReport(
                session,
                nowMillis,
                wantsLease,
                seen,
                epoch,
                claims,
                progress(),
                requests,
                credit.grant(),
                leaving,
                OptionalLong.of(inbox.oldestRunIn(this))));
    }

    private List<SegmentReport.Progress> progress() {
        inbox.recordProgress();
        List<SegmentReport.Progress> progress = new ArrayList<>();
        Predicate<HashRange> unacknowledged = range -> inbox.heldIn(this)
                .anyMatch(delivery -> delivery.stamp.start() <= range.end() && range.start() <= delivery.stamp.end());
        runs.values().forEach(run -> run.report(progress, unacknowledged));
        return progress;
    }
}
