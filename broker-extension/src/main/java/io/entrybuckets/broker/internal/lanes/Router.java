package io.entrybuckets.broker.internal.lanes;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.Outlet.Room;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.singly.Omissions;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.progress.Sweep;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gives the consumers turns, and sends each run the entries of the window whose stamp overlaps its ranges. */
final class Router<E> {
    private final Window<E> window;
    private final Handovers handovers;
    private final SingleRouter<E> singles;
    private final Omissions<E> omissions;
    private final Host<E> host;

    Router(Window<E> window, Handovers handovers, SingleRouter<E> singles, Omissions<E> omissions, Host<E> host) {
        this.omissions = omissions;
        this.singles = singles;
        this.host = host;
        this.window = window;
        this.handovers = handovers;
    }

    /**
     * Sends what can be sent, and starts the reads for the rest.
     *
     * @param holders in the order of their turns, which this changes
     * @param end the end of the log, if it is sealed
     */
    void deliver(Map<Long, Holder<E>> holders, boolean maySend, @Nullable Offset end, long nowMillis) {
        List<Run> waiting = new ArrayList<>();
        Offset slowest = null;
        Holder<E> firstServed = null;
        singles.beginRound(holders.values(), nowMillis);
        for (Holder<E> holder : holders.values()) {
            if (holder.runs.size() > 1 && holder.isConnected()) {
                handovers.mergeRuns(holder);
            }
            Outlet<E> outlet = holder.outlet;
            Run sweep = null;
            boolean served;
            if (holder.partOutlet != null) {
                // It has no lease that a proof would have to back.
                served = singles.serve(holder, holder.partOutlet, nowMillis);
            } else if (outlet != null) {
                outlet.beginTurn(nowMillis);
                sweep = maySend ? serveSweep(holder, outlet, nowMillis) : null;
                served = serve(holder, outlet, maySend && singles.serveDue(holder, outlet, nowMillis), nowMillis);
                if (maySend) {
                    // The runs may have passed one that is due already.
                    singles.serveDue(holder, outlet, nowMillis);
                }
            } else {
                continue;
            }
            if (served && firstServed == null) {
                firstServed = holder;
            }
            for (int i = sweep == null ? 0 : -1; i < holder.runs.size(); i++) {
                Run run = i < 0 ? requireNonNull(sweep) : holder.runs.get(i);
                boolean cached = window.holds(run.next);
                boolean waits = !cached && (i < 0 || holder.hasRoom) && (end == null || run.next.isBefore(end));
                if (waits) {
                    waiting.add(run);
                }
                if ((cached || waits) && (slowest == null || run.next.isBefore(slowest))) {
                    slowest = run.next;
                }
            }
        }
        if (firstServed != null) {
            // To the back, so that consumers take turns at what they share: a rate limit, or a connection.
            holders.remove(firstServed.id);
            holders.put(firstServed.id, firstServed);
        }
        singles.endRound(nowMillis);
        window.trim(slowest);
        window.readFor(waiting, nowMillis);
    }

    /** Sends what it can of a consumer's sweep, and returns the sweep's run if that waits for a read. */
    private @Nullable Run serveSweep(Holder<E> holder, Outlet<E> outlet, long nowMillis) {
        Sweeping sweep = holder.sweep;
        if (sweep == null) {
            return null;
        }
        Run run = sweep.run;
        while (!sweep.isOver()) {
            Room room = outlet.roomForSweep();
            if (!room.exceeds(0, 0, 0)) {
                return null;
            }
            Window.Page<E> page = window.pageAt(run.next);
            if (page != null) {
                sweep.pagesLeft--;
                sweep.costLeft -= send(outlet, run, page, room.withCost(sweep.costLeft), sweep.to, nowMillis).stream()
                        .mapToLong(LogEntry::cost)
                        .sum();
            } else if (host.entriesFrom(run.next) == 0 && !host.logEnd().isBefore(sweep.to)) {
                // Pulsar has trimmed the rest, so a read would wait for the next entry.
                run.next = sweep.to;
            } else {
                return run;
            }
        }
        holder.sweep = null;
        outlet.onSwept(run.next);
        outlet.beginTurn(nowMillis);
        return null;
    }

    /** Serves a consumer's runs in turn, a page at a time, while it has room. Returns whether it was sent anything. */
    private boolean serve(Holder<E> holder, Outlet<E> outlet, boolean maySend, long nowMillis) {
        boolean sent = false;
        int idleRuns = 0;
        while (idleRuns < holder.runs.size()) {
            Room room = outlet.room();
            holder.hasRoom = room.exceeds(0, 0, 0);
            if (!holder.hasRoom) {
                break;
            }
            Run run = holder.runs.get(0);
            Collections.rotate(holder.runs, -1);
            Window.Page<E> page = maySend ? window.pageAt(run.next) : null;
            Offset from = run.next;
            if (page != null) {
                sent |= !send(outlet, run, page, room, page.to, nowMillis).isEmpty();
            }
            idleRuns = run.next.equals(from) ? idleRuns + 1 : 0;
        }
        return sent;
    }

    /** Returns the entries that it has sent, all of which start before {@code to}. */
    private List<LogEntry<E>> send(
            Outlet<E> outlet, Run run, Window.Page<E> page, Room room, Offset to, long nowMillis) {
        Offset from = run.next.entryStart();
        List<LogEntry<E>> chosen = new ArrayList<>();
        long slices = run.slices();
        long messages = 0;
        long bytes = 0;
        long cost = 0;
        run.next = page.to;
        for (LogEntry<E> entry : page.entries) {
            if (entry.start().isBefore(from)
                    || !run.ranges.overlaps(entry.stamp().start(), entry.stamp().end())) {
                continue;
            }
            if (!room.exceeds(messages, bytes, cost)
                    || !entry.start().isBefore(to)
                    || (run.id != Sweep.RUN && run.comesTo(entry.start(), obstacle(outlet, slices, entry)))) {
                run.next = entry.start();
                break;
            }
            if (!singles.withholds(outlet, run, entry, nowMillis) && announce(outlet, slices, entry)) {
                chosen.add(entry);
                messages += entry.messages();
                bytes += entry.bytes();
                cost += entry.cost();
            }
        }
        if (!chosen.isEmpty()) {
            run.sent = chosen.get(chosen.size() - 1).end();
            outlet.send(run.id, chosen);
        }
        return chosen;
    }

    /** Returns why a run must wait before an entry, if it must. */
    private Reason obstacle(Outlet<E> outlet, long slices, LogEntry<E> entry) {
        if (singles.mayGoToStock(entry) || omissions.awaitsTransaction(slices, entry)) {
            return Reason.HANDOVER;
        }
        return outlet.followsKeys() ? singles.obstacle(entry) : Reason.FLOWING;
    }

    /** Returns whether an entry is to be sent, and then has told the consumer what to omit of it. */
    private boolean announce(Outlet<E> outlet, long slices, LogEntry<E> entry) {
        BitSet omitted = omissions.of(slices, entry);
        if ((omitted != null && Omissions.areAll(omitted, entry)) || !outlet.admits(entry)) {
            return false;
        } else if (omitted != null) {
            outlet.omit(entry.start(), omitted);
        }
        return true;
    }
}
