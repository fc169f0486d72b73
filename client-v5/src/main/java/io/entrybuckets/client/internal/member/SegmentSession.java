package io.entrybuckets.client.internal.member;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.internal.member.behind.KeysBehind;
import io.entrybuckets.client.internal.member.channel.Alarms;
import io.entrybuckets.client.internal.member.channel.Channel;
import io.entrybuckets.client.internal.member.channel.Credit;
import io.entrybuckets.client.internal.member.channel.Link;
import io.entrybuckets.client.internal.member.channel.Omissions;
import io.entrybuckets.client.internal.member.channel.Transport;
import io.entrybuckets.client.internal.member.claims.Claims;
import io.entrybuckets.client.internal.member.claims.Doubt;
import io.entrybuckets.client.internal.member.claims.HeldLease;
import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.progress.Attempt;
import io.entrybuckets.proto.internal.progress.DelayReport;
import io.entrybuckets.proto.internal.progress.Holdings;
import io.entrybuckets.proto.internal.progress.Passage;
import io.entrybuckets.proto.internal.progress.RunState;
import io.entrybuckets.proto.internal.progress.Sweep;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.KeyNotice;
import io.entrybuckets.proto.internal.wire.KeyReport;
import io.entrybuckets.proto.internal.wire.Omission;
import io.entrybuckets.proto.internal.wire.Requests;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A member's conversation with the dispatcher of one segment: when to report, and which notices and entries count.
 * What it asks for is in its {@link Claims}, and how far the application has come is in its {@link Runs}.
 *
 * <p>A reconnect and a flip are the same step, {@link #restart}: drop what was prefetched, report what was handed, and go
 * on from there in new runs. A lapsed lease only pauses: the notice that renews it also says which lanes are left.
 * A session with nothing to do lets its lease run out, and asks for the next when it is sent something.
 */
final class SegmentSession<M> implements KeysBehind.Host {
    private static final int WARNING_INTERVAL_MILLIS = 60_000;

    private enum Occasion {
        NEWS,
        RENEWAL,
        REST,
        LEAVING
    }

    final long segmentId;
    final Channel channel;
    final Credit credit;
    final Claims claims;
    final KeysBehind<Batch<M>> keys;
    final Runs<M> runs;
    final DelayedMessages<M> delayed;
    private final Transport transport;
    private final Alarms alarms;
    private final long ackGroupMillis;
    private final Inbox<M> inbox;
    private final LongSupplier sessionNumbers;

    private final Sweeps<M> sweeps;
    private final Omissions omissions = new Omissions();
    private final HeldLease lease = new HeldLease();
    private final Doubt doubt = new Doubt();

    private boolean exclusive;
    private long session;
    private @Nullable SegmentNotice notice;
    private Passage passage = Passage.NONE;
    private long incarnation;
    private long metAtMillis = Time.NEVER;
    private int entriesReceived;
    private long reportAtMillis = Time.NEVER;

    /** When it last had more to do than to renew its lease. */
    private long busyAtMillis = Time.LONG_AGO;

    private boolean awaitedByOthers;
    private long warnedAtMillis = Time.LONG_AGO;

    SegmentSession(
            long segmentId,
            Ranges assigned,
            Transport transport,
            Alarms alarms,
            MemberSettings settings,
            Inbox<M> inbox,
            LongSupplier sessionNumbers) {
        this.segmentId = segmentId;
        this.transport = transport;
        this.alarms = alarms;
        ackGroupMillis = settings.ackGroupMillis();
        this.inbox = inbox;
        this.sessionNumbers = sessionNumbers;
        exclusive = assigned.isEmpty() || assigned.isAll();
        channel = new Channel(transport, Identity.Role.DATA, segmentId, exclusive ? Ranges.ALL : assigned);
        credit = new Credit(channel);
        keys = new KeysBehind<>(inbox.turns, this);
        sweeps = new Sweeps<>(keys);
        delayed = new DelayedMessages<>(this, inbox);
        claims = new Claims(
                segmentId,
                settings.tracksOwnership(),
                lease,
                keys,
                this::report,
                () -> inbox.turns.handsOneAtATime() ? busy() : Ranges.NONE);
        runs = new Runs<>(this, inbox, transport);
    }

    /** Returns the last notice of this session, or null before its hello. */
    @Nullable
    SegmentNotice notice() {
        return notice;
    }

    /** Returns what the dispatcher lets pass into child segments, as of that notice. */
    Passage passage() {
        return passage;
    }

    /** Returns when the member first heard of the dispatcher's present incarnation, or {@link Time#NEVER}. */
    long metAtMillis() {
        return metAtMillis;
    }

    /** Returns the stopped ranges of which the application has a message that its lane has passed. */
    private Ranges busy() {
        return keys.busy().union(delayed.busy());
    }

    /** Whether closing the link would give up nothing. */
    boolean isIdle() {
        return runs.isEmpty()
                && delayed.isIdle()
                && claims.retainsNothing()
                && inbox.ackQueue.pendingIn(this).isEmpty();
    }

    /** Adds the state of the ranges that are assigned here or still held.  */
    void describe(Ranges assigned, List<RangeState> out, long nowMillis) {
        Holdings holdings = claims.holdings();
        Map<RangeState.Reason, Ranges> reasons = new LinkedHashMap<>();
        reasons.put(RangeState.Reason.NO_BROKER, notice == null ? Ranges.ALL : Ranges.NONE);
        reasons.put(RangeState.Reason.REVOKING, holdings.revoking());
        reasons.put(RangeState.Reason.GATE, claims.gated());
        reasons.put(
                RangeState.Reason.RETRY, waitingHashes().minus(claims.flowing).union(keys.failing()));
        reasons.put(RangeState.Reason.HANDOVER, Ranges.ALL.minus(claims.flowing));
        reasons.put(isInTouch(nowMillis) ? RangeState.Reason.FLOWING : RangeState.Reason.NO_LEASE, Ranges.ALL);
        Ranges rest = assigned.union(holdings.held());
        for (Map.Entry<RangeState.Reason, Ranges> reason : reasons.entrySet()) {
            Ranges ranges = rest.intersect(reason.getValue());
            rest = rest.minus(ranges);
            if (!ranges.isEmpty()) {
                out.add(new RangeState(segmentId, ranges, reason.getKey(), holdings.backlogEntries()));
            }
        }
    }

    boolean isInTouch(long nowMillis) {
        return lease.isInOrder(nowMillis);
    }

    /** Whether all that the member claims here is flowing. */
    boolean isSettled() {
        return claims.isSettled(waitingHashes());
    }

    /** Returns the hashes that an owner which followed no single keys has left waiting. */
    private Ranges waitingHashes() {
        return Ranges.around(claims.holdings().attempts().stream().mapToInt(Attempt::hash), Integer.MAX_VALUE);
    }

    /** Sets what the member wants of this segment: what is assigned, as far as the gate lets it through. */
    void want(Epoch newEpoch, Ranges assigned, Passage gate, long prefetchBytes, long nowMillis) {
        credit.window.setShare(prefetchBytes);
        keys.setPassage(gate, nowMillis);
        if (!assigned.isEmpty() && assigned.isAll() != exclusive) {
            exclusive = assigned.isAll();
            channel.change(segmentId, assigned);
        }
        claims.want(newEpoch, assigned, assigned.intersect(gate.ranges()), nowMillis);
    }

    /** Asks what is finished as of that time, unless it has done so. */
    void wantNoticeSince(long millis, long nowMillis) {
        long askAtMillis = doubt.raise(millis, notice, nowMillis);
        if (askAtMillis <= nowMillis) {
            report(nowMillis);
        } else if (askAtMillis < reportAtMillis) {
            reportAtMillis = askAtMillis;
            wakeAt(askAtMillis);
        }
    }

    /** Returns the time as of which a notice is known to be true of what is finished. */
    long trueAsOfMillis(SegmentNotice told) {
        return doubt.trueAsOfMillis(told);
    }

    // ---- From the network

    void onAttached(Link link, long nowMillis) {
        if (channel.onAttached(link, nowMillis)) {
            wakeAt(channel.nextDeadlineMillis());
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
            delayed.loseAll();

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
            delayed.lose(gone);
        }

        notice = next;
        boolean rested = lease.isResting();
        if (lease.onNotice(next, nowMillis)) {
            credit.window.onRenewed(nowMillis - HeldLease.askedAtMillis(next), next.leaseMillis());
        }
        wakeAt(lease.renewAtMillis());
        Ranges flowing = next.runs().stream().map(RunState::ranges).reduce(Ranges.NONE, Ranges::union);
        claims.flowing = flowing;
        awaitedByOthers = next.sealed() || !flowing.covers(next.held());
        KeyNotice ofKeys = Objects.requireNonNullElse(next.keys(), KeyNotice.NO_ROOM);
        passage = Objects.requireNonNullElse(ofKeys.passage(), passage);
        keys.onNotice(ofKeys, next.runs(), flowing, nowMillis);
        claims.followEnd(next.sealed(), ofKeys.atEnd(), passage, nowMillis);
        transport.wakeAt(inbox.turns.nextDueMillis());
        if (ofKeys.swept() != null) {
            sweeps.onSwept(ofKeys.swept());
        }
        if (!flowing.covers(flowingBefore) || !gone.isEmpty()) {
            inbox.stops++;
        }
        runs.follow(next, flowing, nowMillis);
        delayed.onNotice(next, ofKeys, nowMillis);
        if (hasLease(nowMillis) && !keys.isCrowded()) {
            inbox.unpark(this, nowMillis);
        }
        // The dispatcher waits to hear how far the application got in what it has just stopped.
        if (!flowing.covers(flowingBefore)
                || !revokingBefore.covers(next.holdings().revoking())
                || !gone.isEmpty()
                || rested) {
            report(nowMillis);
        }
    }

    void onOmission(Link link, Omission omission) {
        if (channel.isCurrent(link) && notice != null) {
            omissions.add(omission);
        }
    }

    void onEntry(Link link, long runId, int count, Batch<M> batch, long nowMillis) {
        if (!admit(link, runId, count, batch, nowMillis)) {
            return;
        } else if (runId == Sweep.RUN) {
            sweeps.add(batch, omittedFrom(batch));
        } else if (runId == DelayReport.RUN) {
            delayed.add(batch);
            onConsumed(nowMillis);
        } else {
            runs.add(requireNonNull(runs.find(runId)), batch, omittedFrom(batch), nowMillis);
        }
    }

    /** A batch that is still encrypted is handed over as one message, so no index applies to it. */
    private BitSet omittedFrom(Batch<M> batch) {
        BitSet omitted = omissions.take(batch.start());
        return batch.size() == batch.permits() ? omitted : Omissions.NONE;
    }

    void onChunk(Link link, long runId, int count, Chunk<M> chunk, long nowMillis) {
        if (!admit(link, runId, count, chunk.entry(), nowMillis)) {
            return;
        }
        if (requireNonNull(notice).keys() == null) {
            credit.onReceived(chunk.surcharge());
            credit.giveBack(0, chunk.surcharge());
        }
        if (runId == Sweep.RUN) {
            sweeps.add(chunk, nowMillis);
        } else if (runId == DelayReport.RUN) {
            delayed.add(chunk, nowMillis);
            onConsumed(nowMillis);
        } else {
            runs.addChunk(requireNonNull(runs.find(runId)), chunk, nowMillis);
        }
        if (runs.isOverfull() || sweeps.isOverfull() || delayed.isOverfull()) {
            transport.fail(
                    segmentId,
                    "over " + Chunks.MAX_UNFINISHED + " chunked messages, or " + Chunks.MAX_UNFINISHED_MEGABYTES
                            + " MB of them, are unfinished at once. Use fewer producers of them");
        }
    }

    /** Counts an entry in, and returns false if it is to be dropped. */
    private boolean admit(Link link, long runId, int count, Batch<M> batch, long nowMillis) {
        if (!channel.isCurrent(link)) {
            return false;
        } else if (notice == null) {
            // It was on its way when the session before this one ended.
            credit.giveBack(batch.permits(), 0);
            return false;
        } else if (runId != Sweep.RUN && runId != DelayReport.RUN && runs.find(runId) == null) {
            transport.fail(segmentId, "entry " + batch.start() + " belongs to no run that the broker has announced");
            return false;
        } else if (!checkCount(count, nowMillis)) {
            return false;
        }
        entriesReceived = SegmentNotice.nextCount(count);
        busyAtMillis = nowMillis;
        if (lease.isResting()) {
            report(nowMillis);
        }
        if (runId == Sweep.RUN) {
            credit.giveBack(batch.permits(), 0);
        } else {
            credit.onReceived(batch.cost());
        }
        return true;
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

    @Override
    public boolean hasLease(long nowMillis) {
        return lease.isValid(nowMillis);
    }

    @Override
    public Offset acknowledgedAt(int hash) {
        return runs.ackedOf(hash);
    }

    @Override
    public void onNews(boolean urgent) {
        reportIn(urgent ? 0 : ackDelayMillis(), transport.nowMillis());
    }

    /** Returns how often a message had failed at an owner that followed no single keys. */
    int failuresOf(Places places, int index) {
        List<Attempt> attempts = claims.holdings().attempts();
        for (int i = 0; i < attempts.size(); i++) {
            if (attempts.get(i).message().equals(Objects.requireNonNullElse(places.firstChunk(), places.of(index)))) {
                return attempts.get(i).count();
            }
        }
        return 0;
    }

    /** Goes back to what is acknowledged. The runs have been stopped. */
    void rewind(long nowMillis) {
        runs.giveBack();
        keys.giveBack();
        delayed.giveBack();
        restart(nowMillis);
    }

    long nowMillis() {
        return transport.nowMillis();
    }

    void wakeAt(long millis) {
        alarms.set(segmentId, millis);
    }

    /** Returns whether the lanes' messages may be handed over. If not, they have left the inbox's queue. */
    boolean mayHandOver(long nowMillis) {
        if (!checkLease(nowMillis)) {
            return false;
        } else if (!keys.isCrowded()) {
            return true;
        }
        inbox.park(this, nowMillis);
        if (warnedAtMillis + WARNING_INTERVAL_MILLIS <= nowMillis) {
            warnedAtMillis = nowMillis;
            transport.warn(
                    segmentId,
                    keys.size() + " keys are behind, and "
                            + (notice != null && notice.keys() == null
                                    ? "the broker's NAR is too old to keep any. Upgrade it"
                                    : "the broker keeps no more for this consumer")
                            + ". No other key's messages are taken until some have caught up");
        }
        return false;
    }

    private boolean checkLease(long nowMillis) {
        if (hasLease(nowMillis)) {
            return true;
        }
        // Dropping them would not do: an entry that takes longer than a lease to arrive would never be handed over.
        inbox.park(this, nowMillis);
        if (lease.takeLapse(nowMillis)) {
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
        reportIn(ackDelayMillis(), nowMillis);
    }

    private long ackDelayMillis() {
        return awaitedByOthers ? Math.min(1, ackGroupMillis) : ackGroupMillis;
    }

    private void reportIn(long delayMillis, long nowMillis) {
        if (nowMillis + delayMillis < reportAtMillis) {
            reportAtMillis = nowMillis + delayMillis;
            wakeAt(reportAtMillis);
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
        if (reportAtMillis <= nowMillis) {
            report(nowMillis);
        } else if (lease.renewAtMillis() <= nowMillis) {
            report(mayRest(nowMillis) ? Occasion.REST : Occasion.RENEWAL, nowMillis);
        }
        wakeAt(Math.min(Math.min(reportAtMillis, lease.renewAtMillis()), channel.nextDeadlineMillis()));
    }

    /** Whether nothing has happened for a lease, and nothing waits for the member or for a notice. The first release's NAR knows no rest. */
    private boolean mayRest(long nowMillis) {
        SegmentNotice last = notice;
        return last != null
                && last.keys() != null
                && busyAtMillis + last.leaseMillis() <= nowMillis
                && hasLease(nowMillis)
                && !inbox.paused
                && !doubt.isOpen(last)
                && claims.areAtRest()
                && !keys.hasAnyApart()
                && delayed.isIdle()
                && runs.areAtRest(last)
                && inbox.ackQueue.pendingIn(this).isEmpty();
    }

    /** Reports the last acknowledgements and gives up every lane. */
    void close(long nowMillis) {
        inbox.ackQueue.onClosing(this);
        stopAll(nowMillis);
        claims.withdraw();
        report(Occasion.LEAVING, nowMillis);
        runs.loseAll();
        delayed.loseAll();
        channel.close();
    }

    void restart(long nowMillis) {
        stopAll(nowMillis);
        session = sessionNumbers.getAsLong();
        entriesReceived = 0;
        credit.onNewSession();
        keys.onNewSession();
        lease.renewAt(nowMillis);
        report(nowMillis);
    }

    void stopAll(long nowMillis) {
        claims.flowing = Ranges.NONE;
        notice = null;
        passage = Passage.NONE;
        lease.end();
        inbox.stops++;
        keys.onStopped();
        sweeps.stop();
        omissions.clear();
        delayed.stop();
        runs.stop(nowMillis);
    }

    void report(long nowMillis) {
        busyAtMillis = nowMillis;
        report(Occasion.NEWS, nowMillis);
    }

    private void report(Occasion occasion, long nowMillis) {
        reportAtMillis = Time.NEVER;
        if (!channel.isAttached()) {
            lease.renewAt(Time.NEVER);
            return;
        }
        boolean wantsProof = doubt.isOpen(notice);
        boolean wantsLease =
                occasion != Occasion.REST && lease.onReport(notice, wantsProof || credit.window.isGrowing(), nowMillis);
        if (wantsLease) {
            doubt.onLeaseRequested(nowMillis);
        } else if (occasion == Occasion.REST) {
            lease.rest();
        }
        wakeAt(lease.renewAtMillis());

        inbox.recordProgress();

        // It may list keys, which lets the progress go further.
        KeyReport ofKeys = keys.report(
                        notice != null,
                        inbox.paused ? KeyReport.Restraint.PAUSED : KeyReport.Restraint.NONE,
                        claims.consent(),
                        nowMillis)
                .with(delayed.report(incarnation, notice == null));
        Requests requests =
                claims.requests(busy(), inbox.ackQueue.pendingIn(this), wantsProof, occasion == Occasion.REST);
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
                occasion == Occasion.LEAVING,
                OptionalLong.of(inbox.oldestRunIn(this)),
                ofKeys));
    }
}
