package io.entrybuckets.broker.internal.lanes;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.Snapshot.Cause;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Attempt;
import io.entrybuckets.proto.internal.wire.Holdings;
import io.entrybuckets.proto.internal.wire.Requests;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import io.entrybuckets.proto.internal.wire.TransactionId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Dispatches one segment to the members of one subscription, and enforces one owner per lane.
 *
 * <p>One thread owns it. Each event changes some state and ends in {@link #advance}, which does whatever has become
 * possible. After any event the host asks for {@link #nextDeadlineMillis} and calls {@link #onTick} then.
 *
 * @param <L> one connection of a member
 * @param <E> a stored entry
 */
public final class SegmentDispatcher<L, E> {
    private final DispatchSettings settings;
    private final Host<L, E> host;
    private final HandoverLog log;
    private final Occupancy occupancy;
    private final LaneTable table;
    private final Handovers<L> handovers;
    private final Window<E> window;
    private final Router<L, E> router;
    private final Checkpoints checkpoints;
    private final Retries retries;
    private final PendingAcks pendingAcks;
    private final Map<Long, Member<L>> members = new LinkedHashMap<>();

    private boolean claimsChanged;
    private long firstExpiryMillis = Time.NEVER;
    private long nextRetryMillis = Time.NEVER;

    /** The end of the log, once the segment is sealed. */
    private @Nullable Offset end;

    /** Null until a write has settled it, so that members never hear that a finished segment is not. */
    private @Nullable Ranges finished;

    private Ranges ended = Ranges.NONE;

    public SegmentDispatcher(
            DispatchSettings settings,
            Stored stored,
            Host<L, E> host,
            HandoverLog log,
            Occupancy occupancy,
            long nowMillis) {
        this.settings = settings;
        this.host = host;
        this.log = log;
        this.occupancy = occupancy;
        table = new LaneTable(stored, host.logEnd());
        handovers = new Handovers<>(settings, table, host, log);
        window = new Window<>(host);
        router = new Router<>(window, host);
        checkpoints = new Checkpoints(settings, table, host, this::presentWatermarks);
        Watermarks loaded = stored.watermarks() != null && stored.watermarks().isWithin(host.logEnd())
                ? stored.watermarks()
                : table.watermarks();
        retries = new Retries(table, loaded.waits(), stored.wallClockMillis(), nowMillis);
        pendingAcks = new PendingAcks(table, loaded.pending(), host.transactions());
        for (Owners.Owner owner : stored.owners().owners()) {
            Member<L> member = members.computeIfAbsent(owner.memberId(), Member::new);
            member.held = member.held.union(owner.ranges());
            member.expiresAtMillis = nowMillis + settings.returnMillis();
        }
        occupancy.restore(members.values());
        members.values().forEach(this::watch);
    }

    /** The {@code instance} tells apart two consumers that have had the same stable member id. */
    public void onReport(L link, long memberId, long instance, SegmentReport report, long nowMillis) {
        Member<L> member = members.computeIfAbsent(memberId, Member::new);
        if (report.session() > member.session) {
            if (member.link != null && member.instance != instance) {
                detach(member);
            }
            member.beginSession(link, instance, report.session(), nowMillis);
            claimsChanged = true;
        } else if (report.session() < member.session || !link.equals(member.link)) {
            return;
        }
        String fault = faultIn(report);
        if (fault == null) {
            table.apply(member, report, host.logEnd(), nowMillis);
            checkpoints.touch(nowMillis);
            accept(member, report, nowMillis);
            accept(member, link, report.requests(), nowMillis);
            if (report.leaving()) {
                leave(member, Cause.LEFT, nowMillis);
            }
        } else {
            host.refuse(link, fault);
            detach(member);
            leave(member, Cause.LEFT, nowMillis);
        }
        advance(nowMillis);
    }

    /** A connection has closed before its member said that it leaves. The member may not know. */
    public void onClosed(L link, long memberId, long nowMillis) {
        Member<L> member = members.get(memberId);
        if (member == null || !link.equals(member.link)) {
            return;
        }
        detach(member);
        expireAt(member, nowMillis + settings.rejoinGraceMillis());
        advance(nowMillis);
    }

    /** A read has covered the log up to {@code to}. */
    public void onRead(Reader reader, List<LogEntry<E>> entries, Offset to, long nowMillis) {
        window.add(reader, entries, to);
        checkpoints.touch(nowMillis);
        advance(nowMillis);
    }

    public void onReadFailed(Reader reader, long nowMillis) {
        window.failed(reader, nowMillis);
        advance(nowMillis);
    }

    public void onOwnersStored(boolean success, long nowMillis) {
        checkpoints.onOwnersStored(success, nowMillis);
        claimsChanged = true;
        advance(nowMillis);
    }

    public void onWatermarksStored(boolean success, long nowMillis) {
        checkpoints.onWatermarksStored(success, nowMillis);
        boolean proves = success && checkpoints.isOwnerOfSegment(nowMillis);
        members.values()
                .forEach(member -> member.noticeDue |= member.lease.onWriteEnded(proves, settings.leaseMillis()));
        if (success) {
            pendingAcks.onStored(requireNonNull(checkpoints.stored()));
            tellThoseInTransactions();
        }
        advance(nowMillis);
    }

    /** The transaction's coordinator will keep its outcome for us. */
    public void onEnlisted(TransactionId id, long nowMillis) {
        pendingAcks.onEnlisted(id);
        tellThoseInTransactions();
        advance(nowMillis);
    }

    public void onTransactionEnded(TransactionId id, boolean committed, long nowMillis) {
        pendingAcks.onEnded(id, committed, members);
        checkpoints.touch(nowMillis);
        claimsChanged = true;
        advance(nowMillis);
    }

    /** Nothing more will be written to the log. */
    public void onSealed(long nowMillis) {
        if (end == null) {
            end = host.logEnd();
            checkpoints.writeSoon();
        }
        advance(nowMillis);
    }

    /** Pulsar has moved the mark-delete position by itself: for a TTL, a quota or an operator's skip. */
    public void onFloorMoved(Offset floor, long nowMillis) {
        for (Member<L> member : members.values()) {
            // Or it would go on with what it has prefetched, in lanes that count as acknowledged.
            Ranges passed = table.where(
                            table.inUseBy(member), lane -> lane.watermark().isBefore(floor))
                    .intersect(member.flowing());
            if (!passed.isEmpty()) {
                member.stop(passed);
            }
        }
        table.acknowledge(Ranges.ALL, floor);
        members.values().forEach(member -> member.runs.forEach(run -> run.next = run.next.max(floor)));
        checkpoints.writeSoon();
        claimsChanged = true;
        advance(nowMillis);
    }

    /** An operator skips a hash's first unacknowledged message. Its owner drops what it has prefetched of that hash. */
    public void onSkip(int hash, Offset after, long nowMillis) {
        Ranges ranges = Ranges.of(hash, hash);
        table.acknowledge(ranges, after);
        members.values().stream()
                .filter(member -> member.flowing().contains(hash))
                .forEach(member -> member.stop(ranges));
        checkpoints.writeSoon();
        claimsChanged = true;
        advance(nowMillis);
    }

    /** A deadline has come, or a member has more room. */
    public void onTick(long nowMillis) {
        advance(nowMillis);
    }

    public long nextDeadlineMillis() {
        return Math.min(
                Math.min(Math.min(firstExpiryMillis, nextRetryMillis), handovers.nextDeadlineMillis()),
                Math.min(window.nextDeadlineMillis(), checkpoints.nextDeadlineMillis()));
    }

    /** Describes the whole ring, and changes nothing. */
    public List<RingMap.Piece<LaneState>> lanes(long nowMillis) {
        return new LaneSurvey(table, members.values(), end)
                .owners(nowMillis - settings.leaseMillis())
                .retries(retries, nowMillis)
                .claimants()
                .lanes();
    }

    public long windowBytes() {
        return window.bytes();
    }

    /** Empties the window and stores what has changed, even behind a write in flight. No event may follow. */
    public void close(long nowMillis) {
        occupancy.onClosed(members.values(), nowMillis + settings.returnMillis());
        window.trim(null);
        checkpoints.close();
    }

    private @Nullable String faultIn(SegmentReport report) {
        Offset logEnd = host.logEnd();
        int cuts = report.claims().list().size();
        List<SegmentReport.Progress> parts = new ArrayList<>(report.progress());
        report.requests().pendingAcks().forEach(ack -> parts.addAll(ack.progress()));
        for (SegmentReport.Progress progress : parts) {
            Offset furthest = progress.acked().max(progress.handed());
            if (!table.mayBeForeign(progress.run()) && logEnd.isBefore(furthest)) {
                return "its report speaks of position " + furthest + ", beyond the end of the segment at " + logEnd
                        + ". Nothing was acknowledged. Subscribe again";
            }
            cuts += progress.ranges().list().size();
        }
        if (table.size() + cuts > LaneTable.MAX_LANES
                || retries.isOverfull(report.requests().retries().size())) {
            return "the segment would have over " + LaneTable.MAX_LANES
                    + " lanes, or far too many keys waiting for a retry. Use fewer consumers or buckets";
        }
        return null;
    }

    private void accept(Member<L> member, SegmentReport report, long nowMillis) {
        claimsChanged |=
                handovers.isPending() || !member.claims.equals(report.claims()) || !member.epoch.equals(report.epoch());
        member.claims = report.claims();
        member.epoch = report.epoch();

        member.creditBytes = report.creditBytes();
        expireAt(member, nowMillis + settings.leaseMillis());
        if (report.wantsLease()) {
            member.lease.ask(report.sentAtMillis(), report.requests().proof());
        }
    }

    private void accept(Member<L> member, L link, Requests requests, long nowMillis) {
        claimsChanged |= !member.paused.equals(requests.paused()) || !pendingAcks.isEmpty();
        member.paused = requests.paused();
        member.gated = requests.gated();
        member.retained = requests.retained();
        claimsChanged |= retries.accept(member, requests.retries(), nowMillis);
        List<TransactionId> fresh = pendingAcks.accept(member, requests.pendingAcks(), host.logEnd());
        if (fresh != null) {
            fresh.forEach(id -> host.transactions().enlist(link, id));
            checkpoints.writeSoon();
        }
    }

    /** Ends a session that its consumer has not ended, and so may still be in. */
    private void detach(Member<L> member) {
        Ranges inUse = table.inUseBy(member);
        if (!inUse.isEmpty()) {
            // If two consumers are out of reach, the return of one says nothing of the other.
            long instance = member.stranded.ranges().isEmpty() ? member.instance : Stranded.NONE.instance();
            member.stranded = new Stranded(instance, inUse.union(member.stranded.ranges()), member.expiresAtMillis);
            watch(member);
        }
        member.link = null;
        member.runs.clear();
        member.claims = Ranges.NONE;
        claimsChanged = true;
    }

    /** Frees a member's lanes, and forgets it unless some are stranded. */
    private void leave(Member<L> member, Cause cause, long nowMillis) {
        handovers.release(member, member.held.minus(member.stranded.ranges()), cause, nowMillis);
        if (member.held.isEmpty()) {
            members.remove(member.id);
        } else {
            member.link = null;
            member.claims = Ranges.NONE;
            expireAt(member, member.stranded.untilMillis());
        }
        checkpoints.writeSoon();
        claimsChanged = true;
    }

    private void advance(long nowMillis) {
        if (firstExpiryMillis <= nowMillis) {
            expire(nowMillis);
        }
        if (claimsChanged || Math.min(nextRetryMillis, handovers.nextDeadlineMillis()) <= nowMillis) {
            claimsChanged = false;
            Ranges waiting = retries.waiting(nowMillis);
            nextRetryMillis = retries.nextDueAtMillis(nowMillis);
            handovers.advance(members.values(), () -> waiting.union(pendingAcks.abortOrphans(members)), nowMillis);
        }
        deliver(nowMillis);
        if (end != null && trackEnd(end)) {
            members.values().forEach(member -> member.noticeDue = true);
            deliver(nowMillis);
        }
        if (checkpoints.advance(nowMillis)) {
            members.values().forEach(member -> member.lease.onWriteBegun());
        }
        occupancy.trackRetention(members.values());
    }

    private void expireAt(Member<L> member, long millis) {
        member.expiresAtMillis = millis;
        watch(member);
    }

    private void watch(Member<L> member) {
        firstExpiryMillis =
                Math.min(firstExpiryMillis, Math.min(member.expiresAtMillis, member.stranded.untilMillis()));
    }

    private void expire(long nowMillis) {
        firstExpiryMillis = Time.NEVER;
        for (Member<L> member : List.copyOf(members.values())) {
            if (member.stranded.untilMillis() <= nowMillis) {
                member.stranded = Stranded.NONE;
                claimsChanged = true;
            }
            if (nowMillis < member.expiresAtMillis) {
                watch(member);
                continue;
            }
            Ranges lost = member.held.minus(member.stranded.ranges());
            if (!lost.isEmpty()) {
                host.evicted(member.id, lost, member.link == null ? "it is gone" : "its lease ran out");
            }
            if (member.link == null) {
                leave(member, Cause.DISCONNECTED, nowMillis);
            } else {
                // It may only be frozen. Its next report claims afresh.
                if (!member.held.isEmpty()) {
                    log.onLeaseLost();
                }
                handovers.release(member, member.held, Cause.LEASE_LOST, nowMillis);
                member.claims = Ranges.NONE;
                member.expiresAtMillis = Time.NEVER;
                member.lease.end();
                claimsChanged = true;
            }
        }
    }

    private void deliver(long nowMillis) {
        boolean owner = checkpoints.isOwnerOfSegment(nowMillis);
        List<Run> waiting = new ArrayList<>();
        Offset slowest = null;
        Member<L> firstServed = null;
        for (Member<L> member : members.values()) {
            L link = member.link;
            if (link == null) {
                continue;
            }
            // While no range has ended, whatever is called finished will come from a later write anyway.
            if (member.lease.isAsked() && member.lease.wantsProof() && !ended.isEmpty()) {
                checkpoints.writeSoon();
            } else if (member.lease.isAsked() && owner) {
                member.lease.grant(settings.leaseMillis());
                member.noticeDue = true;
            }
            if (member.runs.size() > 1) {
                table.mergeRuns(member);
            }
            if (member.noticeDue) {
                notify(member, link);
            }
            long sentBefore = member.bytesSent;
            router.serve(member, link, owner && member.lease.isGranted(), waiting);
            if (firstServed == null && member.bytesSent != sentBefore) {
                firstServed = member;
            }
            for (Run run : member.runs) {
                if ((slowest == null || run.next.isBefore(slowest)) && window.holds(run.next)) {
                    slowest = run.next;
                }
            }
        }
        if (firstServed != null) {
            // To the back, so that members take turns at what they share: a rate limit, or a connection.
            members.remove(firstServed.id);
            members.put(firstServed.id, firstServed);
        }
        Offset last = end;
        if (last != null) {
            waiting.removeIf(run -> !run.next.isBefore(last));
        }
        for (Run run : waiting) {
            slowest = slowest == null ? run.next : slowest.min(run.next);
        }
        window.trim(slowest);
        window.readFor(waiting, nowMillis);
    }

    private void notify(Member<L> member, L link) {
        member.noticeDue = false;
        List<SegmentNotice.Run> runs = new ArrayList<>();
        for (Run run : member.runs) {
            runs.add(new SegmentNotice.Run(run.id, run.ranges, run.start, table.lowestWatermark(run.ranges), run.next));
        }
        host.tell(
                link,
                new SegmentNotice(
                        member.session,
                        ++member.notices,
                        member.entriesSent,
                        member.lease.untilMillis(),
                        settings.leaseMillis(),
                        holdingsOf(member),
                        runs,
                        Objects.requireNonNullElse(finished, Ranges.NONE),
                        finished != null,
                        table.incarnation(),
                        host.logEnd()));
    }

    private Holdings holdingsOf(Member<L> member) {
        List<Attempt> attempts =
                retries.open().stream().map(Watermarks.Wait::attempt).toList();
        return new Holdings(
                table.tenures(member),
                table.nextRun(),
                member.revoking,
                ended,
                Stream.concat(attempts.stream(), member.retriesAsked.stream())
                        .filter(attempt -> member.held.contains(attempt.hash()))
                        .distinct()
                        .toList(),
                attempts.size(),
                pendingAcks.verdictsFor(member, checkpoints.stored()),
                member.held.isEmpty() ? 0 : host.entriesFrom(table.lowestWatermark(member.held)));
    }

    private void tellThoseInTransactions() {
        members.values()
                .forEach(member -> member.noticeDue |= member.transactions != null && !member.transactions.isEmpty());
    }

    /** Follows a sealed segment's lanes to its end, and returns whether there is news for the members. */
    private boolean trackEnd(Offset last) {
        Ranges endedBefore = ended;
        Ranges finishedBefore = finished;
        if (!ended.isAll()) {
            refreshWatermarks();
            ended = table.where(Ranges.ALL, lane -> !lane.watermark().isBefore(last));
        }
        if (!ended.equals(endedBefore)) {
            // Children wait for it.
            checkpoints.writeSoon();
        }
        Watermarks stored = checkpoints.stored();
        if (stored != null) {
            Ranges durable = stored.reaching(last);
            for (Member<L> member : members.values()) {
                durable = durable.minus(member.retained.intersect(member.held));
            }
            finished = finished == null ? durable : finished.union(durable);
        }
        return !ended.equals(endedBefore) || !Objects.equals(finished, finishedBefore);
    }

    private Watermarks presentWatermarks() {
        refreshWatermarks();
        return new Watermarks(table.incarnation(), table.watermarks().lanes(), retries.open(), pendingAcks.list());
    }

    private void refreshWatermarks() {
        members.values().forEach(member -> member.runs.forEach(table::skipForeignEntries));
    }
}
