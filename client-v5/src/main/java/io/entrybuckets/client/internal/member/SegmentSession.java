package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A member's conversation with the dispatcher of one segment.
 *
 * <p>A reconnect, a flip and a lapsed lease are all the same step, {@link #restart}: drop what was prefetched, report
 * what was handed, and go on from there in new runs.
 */
final class SegmentSession<M> {
    /** Permits are ample: it is the credit, in bytes, that bounds the prefetch. */
    private static final int PERMITS = 1 << 16;

    private static final int RENEWALS_PER_LEASE = 5;
    /** Until a notice says how long a lease is: short enough for the shortest. */
    private static final int FIRST_RENEWAL_MILLIS = 200;

    final long segmentId;
    final Channel channel;
    private final Transport transport;
    private final MemberSettings settings;
    private final Inbox<M> inbox;
    private final LongSupplier sessionNumbers;

    /** By id, so the oldest first. */
    private final SortedMap<Long, RunProgress> runs = new TreeMap<>();

    private Epoch epoch = Epoch.NONE;
    private Ranges claims = Ranges.NONE;
    private boolean exclusive;

    private long session;
    private @Nullable SegmentNotice notice;
    private Ranges flowing = Ranges.NONE;
    private long incarnation;
    private long metAtMillis = Time.NEVER;
    private long noticeWantedSinceMillis = Time.LONG_AGO;
    private int entriesReceived;
    private long leaseUntilMillis = Time.LONG_AGO;
    private long renewAtMillis = Time.NEVER;
    private long reportAtMillis = Time.NEVER;
    private boolean awaitedByOthers;

    private long windowBytes;
    private long receivedBytes;
    private long consumedBytes;
    private long reportedCreditBytes;
    private int permitsOwed;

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

    /** Returns a time, on the member's clock, after which a notice was written: when its lease was asked for. */
    static long askedAtMillis(SegmentNotice notice) {
        return notice.leaseUntilMillis() - notice.leaseMillis();
    }

    /** Whether closing the link would give up nothing. */
    boolean isIdle() {
        return runs.isEmpty();
    }

    /** Whether all that the member claims here is flowing. */
    boolean isSettled() {
        return flowing.covers(claims);
    }

    /** Whether the broker is waiting for the application to take something before it sends more. */
    boolean isFull() {
        return receivedBytes >= reportedCreditBytes && receivedBytes > consumedBytes;
    }

    /**
     * Sets what the member wants of this segment.
     *
     * @param open the part of {@code assigned} that the gate lets through
     */
    void want(Epoch newEpoch, Ranges assigned, Ranges open, long newWindowBytes, long nowMillis) {
        windowBytes = newWindowBytes;
        if (!assigned.isEmpty() && assigned.isAll() != exclusive) {
            exclusive = assigned.isAll();
            channel.change(segmentId, assigned);
        }
        if (!open.equals(claims) || !newEpoch.equals(epoch)) {
            claims = open;
            epoch = newEpoch;
            report(false, nowMillis);
        }
    }

    /** Asks for a notice, unless there is one that was asked for since then. */
    void wantNoticeSince(long millis, long nowMillis) {
        if (millis > noticeWantedSinceMillis) {
            noticeWantedSinceMillis = millis;
            if (notice == null || askedAtMillis(notice) < millis) {
                report(false, nowMillis);
            }
        }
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
            permitsOwed = 0;
            channel.permit(PERMITS);
        }
        boolean moved = metAtMillis != Time.NEVER && incarnation != next.incarnation();
        incarnation = next.incarnation();
        metAtMillis = moved ? nowMillis : Math.min(metAtMillis, nowMillis);
        if (moved) {
            // The claims passed the gate before the seek, so whatever the dispatcher has sent for them is dropped.
            claims = Ranges.NONE;
            runs.clear();
            restart(nowMillis);
            return true;
        }
        Ranges heldBefore = notice == null ? Ranges.NONE : notice.held();
        Ranges flowingBefore = flowing;
        warnIfEvicted(next.held());
        notice = next;
        if (nowMillis < next.leaseUntilMillis()) {
            leaseUntilMillis = next.leaseUntilMillis();
        }
        follow(next, nowMillis);

        // The dispatcher waits to hear how far the application got in what it has just stopped.
        if (!flowing.covers(flowingBefore) || !next.held().covers(heldBefore)) {
            report(false, nowMillis);
        }
        return false;
    }

    void onEntry(Link link, long runId, int count, Batch<M> batch, long nowMillis) {
        if (!channel.isCurrent(link)) {
            return;
        }
        if (notice == null) {
            // It was on its way when the session before this one ended.
            giveBack(batch.size(), 0);
            return;
        }
        RunProgress run = runs.get(runId);
        if (run == null) {
            transport.fail(segmentId, "entry " + batch.start() + " belongs to no run that the broker has announced");
        } else if (checkCount(count, nowMillis)) {
            entriesReceived = SegmentNotice.nextCount(count);
            receivedBytes += batch.cost();
            inbox.add(this, run, batch, nowMillis);
        }
    }

    private boolean checkCount(int count, long nowMillis) {
        if (count != entriesReceived) {
            stopAll(nowMillis);
            transport.fail(
                    segmentId,
                    "Pulsar's client has dropped an entry that it could not read, as its log explains: the entry is"
                            + " corrupt or encrypted. Nothing after it was handed over. Skip it, or use a stock consumer");
        }
        return count == entriesReceived;
    }

    private void warnIfEvicted(Ranges held) {
        Ranges lost = progress().stream()
                .filter(part -> part.acked().isBefore(part.handed()))
                .map(part -> part.ranges().minus(held))
                .reduce(Ranges.NONE, Ranges::union);
        if (!lost.isEmpty()) {
            transport.warn(
                    segmentId,
                    "ranges " + lost
                            + " were taken away with messages unacknowledged, which will repeat. The revoke deadline passed, or the lease or the connection was lost");
        }
    }

    private void follow(SegmentNotice next, long nowMillis) {
        inbox.recordProgress();
        flowing = Ranges.NONE;
        Map<Long, SegmentNotice.Run> live = new HashMap<>();
        for (SegmentNotice.Run run : next.runs()) {
            flowing = flowing.union(run.ranges());
            live.put(run.id(), run);
            runs.computeIfAbsent(run.id(), id -> new RunProgress(run));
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
        runs.values().removeIf(RunProgress::isOver);
        awaitedByOthers = next.sealed() || !flowing.covers(next.held());
        inbox.skipSpent(nowMillis);
    }

    // ---- From the inbox

    /** Returns whether messages may be handed over. If not, this segment's have left the inbox. */
    boolean checkLease(long nowMillis) {
        if (nowMillis < leaseUntilMillis) {
            return true;
        }
        transport.warn(
                segmentId,
                "the lease has run out, as this process or the broker has stalled. Nothing more is handed over until"
                        + " the broker grants another; unacknowledged messages may go to another member");
        restart(nowMillis);
        return false;
    }

    void onProgress(long nowMillis) {
        long delayMillis = awaitedByOthers ? Math.min(1, settings.ackGroupMillis()) : settings.ackGroupMillis();
        if (nowMillis + delayMillis < reportAtMillis) {
            reportAtMillis = nowMillis + delayMillis;
            transport.wakeAt(reportAtMillis);
        }
    }

    void giveBack(int messages, long cost) {
        consumedBytes += cost;
        permitsOwed += messages;
        if (permitsOwed >= PERMITS / 4) {
            channel.permit(permitsOwed);
            permitsOwed = 0;
        }
    }

    void onConsumed(long nowMillis) {
        if (consumedBytes + windowBytes / 2 >= reportedCreditBytes) {
            report(false, nowMillis);
        }
    }

    // ---- Time and the end

    void onTick(long nowMillis) {
        channel.onTick(nowMillis);
        if (leaseUntilMillis != Time.LONG_AGO && !flowing.isEmpty()) {
            checkLease(nowMillis);
        }
        if (Math.min(reportAtMillis, renewAtMillis) <= nowMillis) {
            report(false, nowMillis);
        }
        transport.wakeAt(Math.min(reportAtMillis, renewAtMillis));
    }

    /** Reports the last acknowledgements and gives up every lane. */
    void close(long nowMillis) {
        stopAll(nowMillis);
        claims = Ranges.NONE;
        report(true, nowMillis);
        channel.close();
    }

    private void restart(long nowMillis) {
        stopAll(nowMillis);
        session = sessionNumbers.getAsLong();
        entriesReceived = 0;
        receivedBytes = 0;
        consumedBytes = 0;
        renewAtMillis = nowMillis;
        report(false, nowMillis);
    }

    private void stopAll(long nowMillis) {
        inbox.recordProgress();
        runs.values().forEach(run -> run.restrictTo(Ranges.NONE));
        flowing = Ranges.NONE;
        notice = null;
        leaseUntilMillis = Time.LONG_AGO;
        inbox.drop(this, nowMillis);
    }

    private void report(boolean leaving, long nowMillis) {
        reportAtMillis = Time.NEVER;
        if (!channel.isAttached()) {
            renewAtMillis = Time.NEVER;
            return;
        }
        int renewalMillis = notice == null ? FIRST_RENEWAL_MILLIS : notice.leaseMillis() / RENEWALS_PER_LEASE;
        // It keeps asking until it is answered, because the broker reads only the newest of several reports.
        boolean wantsLease = notice == null
                || leaseUntilMillis - notice.leaseMillis() + renewalMillis <= nowMillis
                || askedAtMillis(notice) < noticeWantedSinceMillis;
        if (wantsLease || renewAtMillis <= nowMillis) {
            renewAtMillis = nowMillis + renewalMillis;
            transport.wakeAt(renewAtMillis);
        }

        reportedCreditBytes = consumedBytes + windowBytes;
        long seen = notice == null ? 0 : notice.number();
        channel.send(new SegmentReport(
                session, nowMillis, wantsLease, seen, epoch, claims, progress(), reportedCreditBytes, leaving));
    }

    private List<SegmentReport.Progress> progress() {
        inbox.recordProgress();
        List<SegmentReport.Progress> progress = new ArrayList<>();
        runs.values().forEach(run -> run.report(progress, range -> inbox.holds(this, range)));
        return progress;
    }
}
