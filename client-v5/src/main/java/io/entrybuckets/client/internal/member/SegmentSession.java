package io.entrybuckets.client.internal.member;

import io.entrybuckets.client.internal.member.claims.Claims;
import io.entrybuckets.client.internal.member.claims.Doubt;
import io.entrybuckets.client.internal.member.claims.HeldLease;
import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.progress.Attempt;
import io.entrybuckets.proto.internal.progress.Holdings;
import io.entrybuckets.proto.internal.progress.Retry;
import io.entrybuckets.proto.internal.progress.RunState;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Requests;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A member's conversation with the dispatcher of one segment: when to report, and which notices and entries count.
 * What it asks for is in its {@link Claims}, and how far the application has come is in its {@link Runs}.
 *
 * <p>A reconnect and a flip are the same step, {@link #restart}: drop what was prefetched, report what was handed, and go
 * on from there in new runs. A lapsed lease only pauses: the notice that renews it also says which lanes are left.
 */
final class SegmentSession<M> {
    final long segmentId;
    final Channel channel;
    final Credit credit;
    final Claims claims;
    private final Transport transport;
    private final long ackGroupMillis;
    private final Inbox<M> inbox;
    private final LongSupplier sessionNumbers;

    private final Runs<M> runs;
    private final RetryRequests retries = new RetryRequests();
    private final HeldLease lease = new HeldLease();
    private final Doubt doubt = new Doubt();

    private boolean exclusive;
    private long session;
    private @Nullable SegmentNotice notice;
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
        ackGroupMillis = settings.ackGroupMillis();
        this.inbox = inbox;
        this.sessionNumbers = sessionNumbers;
        exclusive = assigned.isEmpty() || assigned.isAll();
        channel = new Channel(transport, Identity.Role.DATA, segmentId, exclusive ? Ranges.ALL : assigned);
        credit = new Credit(channel);
        claims = new Claims(segmentId, settings.tracksOwnership(), lease, this::report);
        runs = new Runs<>(this, inbox, transport);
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
                && claims.retainsNothing()
                && inbox.ackQueue.pendingIn(this).isEmpty();
    }

    /** Adds the state of the ranges that are assigned here or still held. {@code shut} is what the gate holds. */
    void describe(Ranges assigned, Ranges shut, List<RangeState> out, long nowMillis) {
        Holdings holdings = claims.holdings();
        Map<RangeState.Reason, Ranges> reasons = new LinkedHashMap<>();
        reasons.put(RangeState.Reason.NO_BROKER, notice == null ? Ranges.ALL : Ranges.NONE);
        reasons.put(RangeState.Reason.REVOKING, holdings.revoking());
        reasons.put(RangeState.Reason.GATE, shut);
        reasons.put(
                RangeState.Reason.RETRY, retries.ranges().minus(claims.flowing).union(retries.unansweredRanges()));
        reasons.put(RangeState.Reason.HANDOVER, Ranges.ALL.minus(claims.flowing));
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
        return claims.isSettled(retries.ranges());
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
        claims.want(newEpoch, assigned, open, nowMillis);
    }

    /** Asks what is finished as of that time, unless it has done so. */
    void wantNoticeSince(long millis, long nowMillis) {
        long askAtMillis = doubt.raise(millis, nowMillis);
        if (askAtMillis <= nowMillis) {
            report(nowMillis);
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
            claims.withdraw();
            claims.loseAll();
            runs.loseAll();
            retries.onNotice(Holdings.NONE, Ranges.ALL);
            restart(nowMillis);
            return true;
        }
        // A commit comes first, because it may be why a range has been released. A failure may start a new session.
        inbox.ackQueue.onVerdicts(this, next.holdings().verdicts(), nowMillis);
        if (next.session() != session) {
            return false;
        }
        follow(next, nowMillis);
        return false;
    }

    private void follow(SegmentNotice next, long nowMillis) {
        Ranges flowingBefore = claims.flowing;
        Ranges revokingBefore = claims.holdings().revoking();
        Ranges gone = claims.follow(next.holdings(), nowMillis);
        if (!gone.isEmpty()) {
            runs.lose(gone);
        }
        retries.onNotice(next.holdings(), gone);
        notice = next;
        if (lease.onNotice(next, nowMillis)) {
            credit.window.onRenewed(nowMillis - HeldLease.askedAtMillis(next), next.leaseMillis());
        }
        Ranges flowing = next.runs().stream().map(RunState::ranges).reduce(Ranges.NONE, Ranges::union);
        claims.flowing = flowing;
        awaitedByOthers = next.sealed() || !flowing.covers(next.held());
        runs.follow(next, flowing, retries.unansweredRanges(), nowMillis);
        if (hasLease(nowMillis)) {
            inbox.unpark(this, nowMillis);
        }
        // The dispatcher waits to hear how far the application got in what it has just stopped.
        if (!flowing.covers(flowingBefore)
                || !revokingBefore.covers(next.holdings().revoking())
                || !gone.isEmpty()) {
            report(nowMillis);
        }
    }

    void onEntry(Link link, long runId, int count, Batch<M> batch, long nowMillis) {
        RunProgress run = admit(link, runId, count, batch, nowMillis);
        if (run != null) {
            runs.add(run, batch, nowMillis);
        }
    }

    void onChunk(Link link, long runId, int count, Chunk<M> chunk, long nowMillis) {
        RunProgress run = admit(link, runId, count, chunk.entry(), nowMillis);
        if (run != null) {
            runs.addChunk(run, chunk, nowMillis);
        }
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
        RunProgress run = runs.find(runId);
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

    // ---- From the inbox

    boolean hasLease(long nowMillis) {
        return lease.isValid(nowMillis);
    }

    int failuresOf(Offset entry, int index) {
        return retries.failuresOf(entry, index);
    }

    /** Takes a hash back to a point. Returns false if too many hashes wait already. */
    boolean retry(Retry retry, Mark from, long nowMillis) {
        Attempt attempt = retry.attempt();
        if (!retries.hasRoomFor(attempt.hash())) {
            return false;
        }
        retries.ask(retry);
        runs.rewind(attempt.ranges(), from, nowMillis);
        report(nowMillis);
        return true;
    }

    /** Goes back to what is acknowledged. The runs have been stopped. */
    void rewind(long nowMillis) {
        runs.giveBack();
        restart(nowMillis);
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
        long delayMillis = awaitedByOthers ? Math.min(1, ackGroupMillis) : ackGroupMillis;
        if (nowMillis + delayMillis < reportAtMillis) {
            reportAtMillis = nowMillis + delayMillis;
            transport.wakeAt(reportAtMillis);
        }
    }

    void onConsumed(long nowMillis) {
        if (credit.isHalfSpent()) {
            report(nowMillis);
        }
    }

    // ---- Time and the end

    void onTick(long nowMillis) {
        channel.onTick(nowMillis);
        if (lease.wasGranted() && !claims.flowing.isEmpty()) {
            checkLease(nowMillis);
        }
        if (Math.min(reportAtMillis, lease.renewAtMillis()) <= nowMillis) {
            report(nowMillis);
        }
        transport.wakeAt(Math.min(reportAtMillis, lease.renewAtMillis()));
    }

    /** Reports the last acknowledgements and gives up every lane. */
    void close(long nowMillis) {
        inbox.ackQueue.onClosing(this);
        stopAll(nowMillis);
        claims.withdraw();
        report(true, nowMillis);
        runs.loseAll();
        channel.close();
    }

    void restart(long nowMillis) {
        stopAll(nowMillis);
        session = sessionNumbers.getAsLong();
        entriesReceived = 0;
        credit.onNewSession();
        lease.renewAt(nowMillis);
        report(nowMillis);
    }

    void stopAll(long nowMillis) {
        claims.flowing = Ranges.NONE;
        notice = null;
        lease.end();
        runs.stop(nowMillis);
    }

    void report(long nowMillis) {
        report(false, nowMillis);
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

        Requests requests = claims.requests(retries.unanswered(), inbox.ackQueue.pendingIn(this), wantsProof);
        long seen = notice == null ? 0 : notice.number();
        channel.send(new SegmentReport(
                session,
                nowMillis,
                wantsLease,
                seen,
                claims.epoch(),
                claims.claimed(),
                runs.progress(),
                requests,
                credit.grant(),
                leaving,
                OptionalLong.of(inbox.oldestRunIn(this))));
    }
}
