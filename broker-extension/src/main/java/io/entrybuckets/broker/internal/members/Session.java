package io.entrybuckets.broker.internal.members;

import io.entrybuckets.broker.internal.lanes.Outlet;
import io.entrybuckets.broker.internal.lanes.Outlet.Room;
import io.entrybuckets.broker.internal.lanes.SegmentDispatcher;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Attempt;
import io.entrybuckets.proto.internal.progress.DelayReport;
import io.entrybuckets.proto.internal.progress.Passage;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.progress.Retry;
import io.entrybuckets.proto.internal.progress.RunState;
import io.entrybuckets.proto.internal.progress.Sweep;
import io.entrybuckets.proto.internal.wire.KeyNotice;
import io.entrybuckets.proto.internal.wire.KeyReport;
import io.entrybuckets.proto.internal.wire.Omission;
import io.entrybuckets.proto.internal.wire.Requests;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One session of a member on one connection: it numbers notices and entries, and keeps to the member's byte credit.
 *
 * @param <L> one connection of a member
 * @param <E> a stored entry
 */
final class Session<L, E> implements Outlet<E> {
    final L link;
    private final Member<L, E> member;
    private final SegmentDispatcher<E> dispatcher;
    private final Links<L, E> links;
    private final int leaseMillis;
    private final LongConsumer onTold;

    private long turnAtMillis;
    private long notices;
    private boolean noticeDue = true;

    /** The first notice that tells of all the stops so far. A session's first report knows of those before it. */
    private long stopNotice;

    private int entriesSent;
    private long costSent;
    private long creditBytes;
    private List<Attempt> retriesAsked = List.of();

    /** The last that the member has reported, or -1 for a member that follows no single keys. */
    private long keysRevision = -1;

    /** The ranges that were flowing at the last notice, and so have had their keys told. */
    private Ranges toldOfKeys = Ranges.NONE;

    /** The last outcome of a delayed entry that the member has reported, or -1 before the session's first report. */
    private long lastOutcome = -1;

    private Passage toldPassage = Passage.NONE;
    private int lastSweep = -1;
    private @Nullable Offset swept;

    Session(
            L link,
            Member<L, E> member,
            SegmentDispatcher<E> dispatcher,
            Links<L, E> links,
            int leaseMillis,
            LongConsumer onTold) {
        this.link = link;
        this.member = member;
        this.dispatcher = dispatcher;
        this.links = links;
        this.leaseMillis = leaseMillis;
        this.onTold = onTold;
    }

    void begin(long nowMillis) {
        dispatcher.join(member.id, this, nowMillis);
        stopNotice = 0;
    }

    /** Passes a report on to the dispatcher. */
    void accept(SegmentReport report, long nowMillis) {
        long id = member.id;
        Requests requests = report.requests();
        creditBytes = report.creditBytes();
        retriesAsked = requests.retries().stream().map(Retry::attempt).toList();
        if (report.wantsLease()) {
            member.lease.ask(report.sentAtMillis(), requests.proof());
        }
        if (report.keys() != null) {
            accept(report.keys(), report.progress(), nowMillis);
        }
        dispatcher.acknowledge(id, report.progress(), nowMillis);
        if (report.seenNotice() >= stopNotice) {
            dispatcher.settle(id, report.progress());
        }
        if (!report.progress().isEmpty()) {
            dispatcher.forgetRunsBefore(id, report.lowestRun());
        }
        dispatcher.claim(id, report.epoch(), report.claims());
        requests.retries().forEach(retry -> dispatcher.retry(id, retry, nowMillis));
        dispatcher.acknowledgeOnCommit(id, requests.pendingAcks()).forEach(fresh -> links.enlist(link, fresh));
    }

    private void accept(KeyReport keys, List<Progress> progress, long nowMillis) {
        boolean news = keys.revision() != keysRevision;
        keysRevision = keys.revision();
        noticeDue |= news;
        dispatcher.listKeys(member.id, progress, news && keys.complete(), news ? keys.changed() : List.of(), nowMillis);
        DelayReport delays = keys.delays();
        DelayReport valid = delays.incarnation() == dispatcher.incarnation() ? delays : DelayReport.NONE;
        dispatcher.listDelayed(member.id, valid.after(lastOutcome), lastOutcome < 0 ? valid.held() : null, nowMillis);
        noticeDue |= delays.lastOutcome() > lastOutcome;
        lastOutcome = Math.max(lastOutcome, delays.lastOutcome());
        if (news && keys.consent() != null) {
            dispatcher.consent(member.id, keys.consent());
        }
        Sweep sweep = keys.sweep();
        if (sweep != null && sweep.number() != lastSweep) {
            lastSweep = sweep.number();
            dispatcher.sweep(member.id, sweep);
        }
    }

    @Override
    public boolean followsKeys() {
        return keysRevision >= 0;
    }

    @Override
    public void onSwept(Offset point) {
        swept = point;
        noticeDue = true;
    }

    @Override
    public void onChanged() {
        noticeDue = true;
    }

    @Override
    public void onStopped() {
        stopNotice = notices + 1;
    }

    @Override
    public void beginTurn(long nowMillis) {
        turnAtMillis = nowMillis;
        noticeDue |= member.lease.renew(dispatcher, leaseMillis, nowMillis);
        if (noticeDue) {
            noticeDue = false;
            Ranges finished = dispatcher.finished();
            List<RunState> runs = dispatcher.runsOf(member.id);
            onTold.accept(nowMillis);
            links.tell(
                    link,
                    new SegmentNotice(
                            member.lastSession,
                            ++notices,
                            entriesSent,
                            member.lease.untilMillis(),
                            leaseMillis,
                            dispatcher.holdingsOf(member.id, retriesAsked),
                            runs,
                            Objects.requireNonNullElse(finished, Ranges.NONE),
                            finished != null,
                            dispatcher.incarnation(),
                            dispatcher.logEnd(),
                            followsKeys() ? keyNotice(runs, nowMillis) : null));
        }
    }

    private KeyNotice keyNotice(List<RunState> runs, long nowMillis) {
        Ranges flowing = runs.stream().map(RunState::ranges).reduce(Ranges.NONE, Ranges::union);
        KeyNotice notice = new KeyNotice(
                keysRevision,
                dispatcher.roomForKeys(member.id),
                dispatcher.keysIn(flowing.minus(toldOfKeys), nowMillis),
                swept,
                lastOutcome,
                dispatcher.owesDelayed(member.id, nowMillis),
                dispatcher.passage().equals(toldPassage) ? null : dispatcher.passage(),
                dispatcher.atEnd());
        toldPassage = dispatcher.passage();
        toldOfKeys = flowing;
        swept = null;
        return notice;
    }

    @Override
    public Room roomForSweep() {
        return member.lease.isGranted() ? links.room(link) : Room.NONE;
    }

    @Override
    public Room room() {
        return member.lease.isGranted() && costSent < creditBytes
                ? links.room(link).withCost(creditBytes - costSent)
                : Room.NONE;
    }

    @Override
    public boolean admits(LogEntry<E> entry) {
        return links.admits(link, entry);
    }

    @Override
    public void omit(Offset entry, BitSet indexes) {
        if (followsKeys()) {
            links.tell(link, new Omission(entry, indexes));
        }
    }

    @Override
    public void send(long run, List<LogEntry<E>> entries) {
        if (member.resting) {
            onTold.accept(turnAtMillis);
        }
        links.send(link, run, entriesSent, entries);
        for (LogEntry<E> entry : entries) {
            costSent += run == Sweep.RUN
                    ? 0
                    : entry.cost() + (followsKeys() ? 0 : entry.traits().surcharge());
            entriesSent = SegmentNotice.nextCount(entriesSent);
        }
    }
}
