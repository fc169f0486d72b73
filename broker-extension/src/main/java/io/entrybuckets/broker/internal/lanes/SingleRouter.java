package io.entrybuckets.broker.internal.lanes;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.log.Fetches;
import io.entrybuckets.broker.internal.lanes.log.Known;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.SingleEntries;
import io.entrybuckets.broker.internal.lanes.singly.Delays;
import io.entrybuckets.broker.internal.lanes.singly.PartOutlet;
import io.entrybuckets.broker.internal.lanes.singly.Reach;
import io.entrybuckets.broker.internal.lanes.stored.StoredParts;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.progress.DelayReport;
import io.entrybuckets.proto.internal.progress.Sweep;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The part of a round of turns that goes entry by entry: it serves the consumers that acknowledge singly, sends delayed entries
 * when they are due, and finds those again after a load.
 */
final class SingleRouter<E> {
    private static final int MAX_SEARCHED_AT_ONCE = 256;

    /** What has come of an attempt to hand over single entries. */
    private enum Outcome {
        NONE_LEFT,
        NO_ROOM,
        WAITS,
        WAITS_AFTER_SOME
    }

    private final int revokeDeadlineMillis;
    private final Singles singles;
    private final Window<E> window;
    private final PendingAcks pendingAcks;
    private final SingleEntries log;
    final Fetches<E> fetches;

    private long nextDueMillis = Time.NEVER;
    private boolean searchesFirst;
    private boolean moved;

    /**
     * A stock consumer that is amid a chunked message may be sent an encrypted batch, with the members' keys in it. So members take
     * none until the stock consumers have given up their slices, or have missed the deadline for that.
     */
    private boolean waitsForStock;

    private long stockDeadlineMillis = Time.NEVER;

    SingleRouter(int revokeDeadlineMillis, Singles singles, Window<E> window, PendingAcks pendingAcks, Host<E> host) {
        this.revokeDeadlineMillis = revokeDeadlineMillis;
        this.singles = singles;
        this.window = window;
        this.pendingAcks = pendingAcks;
        log = host.singleEntries();
        fetches = new Fetches<>(log, host::release);
    }

    /** The search and the consumers take turns at being first to ask for a fetch. */
    void beginRound(Collection<Holder<E>> holders, long nowMillis) {
        boolean stockIsLeaving = singles.leavesAllToMembers()
                && singles.hasReadChunks()
                && holders.stream().anyMatch(holder -> holder.isSingly() && !holder.claims.isEmpty());
        stockDeadlineMillis =
                stockIsLeaving ? Math.min(stockDeadlineMillis, nowMillis + revokeDeadlineMillis) : Time.NEVER;
        waitsForStock = stockIsLeaving && nowMillis < stockDeadlineMillis;
        searchesFirst ^= !fetches.isBusy();
        if (searchesFirst) {
            search();
        }
    }

    void endRound(long nowMillis) {
        // Even the search's last step needs another round, which sends what it has found.
        boolean searches = singles.delays.canSearch();
        if (!searchesFirst) {
            search();
        }
        fetches.endRound(nowMillis);
        nextDueMillis = searches && !fetches.isBusy() ? nowMillis + 1 : singles.delays.nextDueMillis(nowMillis);
    }

    long nextDeadlineMillis() {
        return Math.min(
                Math.min(nextDueMillis, fetches.nextDeadlineMillis()),
                waitsForStock ? stockDeadlineMillis : Time.NEVER);
    }

    /** Returns why a run that honours delays must wait before an entry, if it must. */
    Reason obstacle(LogEntry<E> entry) {
        return singles.delays.lacksRoomFor(entry) && !isOver(entry) ? Reason.TOO_MANY_DELAYED : Reason.FLOWING;
    }

    // ---- Consumers that acknowledge singly

    /** Sends what is owed, then what is due, and then what the runs bring. Returns whether it has sent anything. */
    boolean serve(Holder<E> holder, PartOutlet<E> outlet, long nowMillis) {
        long flowing = holder.runs.stream().mapToLong(Run::slices).reduce(0, (one, other) -> one | other);
        boolean mayReadOn = handOver(
                                () -> singles.parts.owedIn(flowing, Fetches.MAX_ENTRIES),
                                outlet::hasRoom,
                                entry -> outlet.takeOwed(entry, flowing, nowMillis))
                        == Outcome.NONE_LEFT
                && serveDue(holder, outlet, flowing, nowMillis);
        boolean sent = outlet.flush();
        for (int idleRuns = 0; mayReadOn && idleRuns < holder.runs.size() && hasRoom(outlet); ) {
            Run run = holder.runs.get(0);
            Collections.rotate(holder.runs, -1);
            Window.Page<E> page = window.pageAt(run.next);
            idleRuns = page != null && send(outlet, run, page, nowMillis) ? 0 : idleRuns + 1;
            sent |= outlet.flush();
        }
        if (mayReadOn) {
            // The runs may have passed one that is due already.
            serveDue(holder, outlet, flowing, nowMillis);
        }
        holder.hasRoom = hasRoom(outlet);
        return outlet.flush() || sent;
    }

    private boolean serveDue(Holder<E> holder, PartOutlet<E> outlet, long flowing, long nowMillis) {
        return serveDue(
                holder,
                singles.reach.spreadFrom() != null,
                outlet::hasRoom,
                entry -> outlet.takeDue(entry, sliceOf(entry, flowing), nowMillis),
                nowMillis);
    }

    /** Returns whether a run of such a consumer has moved since the last call. Its watermarks may have, with no acknowledgement. */
    boolean takeMoved() {
        boolean taken = moved;
        moved = false;
        return taken;
    }

    private boolean hasRoom(PartOutlet<E> outlet) {
        return outlet.hasRoom() && !singles.parts.isFull();
    }

    /** A keyless entry that is due goes to whoever has room. */
    private int sliceOf(LogEntry<E> entry, long flowing) {
        int home = Slices.of(entry.hash());
        return Slices.has(flowing, home) ? home : Slices.first(flowing);
    }

    /** A consumer that is amid a chunked message must read on, or it could never let its slices go. */
    private boolean isForMembers(PartOutlet<E> outlet, LogEntry<E> entry, long nowMillis) {
        return singles.isForMembers(entry) && outlet.amidChunks(nowMillis) == 0;
    }

    /** Returns whether the run has moved. */
    private boolean send(PartOutlet<E> outlet, Run run, Window.Page<E> page, long nowMillis) {
        Reach reach = singles.reach;
        long slices = run.slices();
        Offset furthest = reach.furthest(slices);
        Offset from = run.next;
        Offset to = page.to;
        for (LogEntry<E> entry : page.entries) {
            long own = entry.start().isBefore(from) ? 0 : reach.slicesOf(entry) & slices;
            own = entry.start().isBefore(furthest) ? reach.before(own, entry.start()) : own;
            if (own != 0
                    && (!hasRoom(outlet)
                            || run.comesTo(entry.start(), obstacle(entry))
                            || isForMembers(outlet, entry, nowMillis))) {
                to = entry.start();
                break;
            } else if (own != 0 && !isOver(entry) && !singles.delays.withholds(entry, false, nowMillis)) {
                outlet.take(entry, own, nowMillis);
            }
        }
        reach.pass(slices, to);
        run.next = to;
        run.sent = to;
        moved |= from.isBefore(to);
        return from.isBefore(to);
    }

    // ---- Consumers that acknowledge in a row

    /** Whether an entry is the members' to take, and a stock consumer may still be sent it. */
    boolean mayGoToStock(LogEntry<E> entry) {
        return waitsForStock && singles.isForMembers(entry);
    }

    /** Whether an entry is kept from such a consumer's run or sweep. The first release's client knows no delays. */
    boolean withholds(Outlet<E> outlet, Run run, LogEntry<E> entry, long nowMillis) {
        if (isOver(entry)) {
            return true;
        } else if (!outlet.followsKeys() || !run.ranges.contains(entry.hash())) {
            return false;
        }
        // A sweep adds none: it follows its lanes, which may since have gone to a consumer that knows no delays.
        return run.id == Sweep.RUN
                ? entry.traits().deliverAtMillis() != 0 && singles.delays.mayHave(entry.start())
                : singles.delays.withholds(entry, true, nowMillis);
    }

    /**
     * The window may still have an entry that the cursor has deleted. No watermark tells that of a delayed one, or of one that went
     * whole to a stock consumer.
     */
    private boolean isOver(LogEntry<E> entry) {
        return singles.parts.isFinished(entry.start())
                || ((entry.traits().deliverAtMillis() != 0 || Singles.isEncryptedMix(entry))
                        && log.isDeleted(entry.start()));
    }

    /** Sends such a consumer its entries that are due. Returns whether its runs may go on. */
    boolean serveDue(Holder<E> holder, Outlet<E> outlet, long nowMillis) {
        if (singles.delays.isEmpty() || !outlet.followsKeys()) {
            return true;
        }
        return serveDue(
                holder,
                false,
                () -> singles.delays.countWith(holder.id) < DelayReport.MAX_HELD
                        && outlet.room().exceeds(0, 0, 0),
                entry -> {
                    if (!isOver(entry) && outlet.admits(entry)) {
                        singles.delays.take(entry.start(), holder.id);
                        outlet.send(DelayReport.RUN, List.of(entry));
                    } else {
                        singles.parts.finish(entry.start());
                    }
                },
                nowMillis);
    }

    // ---- Single entries

    /**
     * An entry goes only once its run has passed it, or it would overtake earlier messages of its key. The runs wait while
     * the first is being fetched, since they would leave it no room.
     */
    private boolean serveDue(
            Holder<E> holder, boolean spread, BooleanSupplier hasRoom, Consumer<LogEntry<E>> taker, long nowMillis) {
        if (singles.delays.isEmpty()) {
            return true;
        }
        Supplier<List<Offset>> due = () -> holder.runs.stream()
                .flatMap(run ->
                        singles
                                .delays
                                .due(run.ranges, spread, run.next.entryStart(), Fetches.MAX_ENTRIES, nowMillis)
                                .stream())
                .filter(entry -> !isInTransaction(entry))
                .distinct()
                .sorted()
                .limit(Fetches.MAX_ENTRIES)
                .toList();
        return handOver(due, hasRoom, taker) != Outcome.WAITS;
    }

    private boolean isInTransaction(Offset delayed) {
        Known known = log.known(delayed, 1);
        return pendingAcks.covers(delayed) || (known != null && !known.pending().isEmpty());
    }

    /** Hands over the entries that are wanted, for as long as they are at hand, and has the rest fetched. */
    private Outcome handOver(Supplier<List<Offset>> wanted, BooleanSupplier hasRoom, Consumer<LogEntry<E>> taker) {
        boolean any = false;
        while (hasRoom.getAsBoolean()) {
            List<Offset> entries = wanted.get();
            if (entries.isEmpty()) {
                return Outcome.NONE_LEFT;
            }
            for (int i = 0; i < entries.size() && hasRoom.getAsBoolean(); i++) {
                Offset start = entries.get(i);
                if (!isAtHand(start)) {
                    fetches.want(entries.subList(i, entries.size()));
                    return any ? Outcome.WAITS_AFTER_SOME : Outcome.WAITS;
                }
                LogEntry<E> entry = atHand(start);
                if (entry == null) {
                    singles.parts.drop(start);
                } else {
                    taker.accept(entry);
                }
                any = true;
            }
        }
        return Outcome.NO_ROOM;
    }

    private boolean isAtHand(Offset start) {
        return fetches.has(start) || window.holds(start);
    }

    /** Returns null for an entry that is gone, or that no consumer is given. */
    private @Nullable LogEntry<E> atHand(Offset start) {
        return fetches.has(start)
                ? fetches.get(start)
                : requireNonNull(window.pageAt(start)).entries.stream()
                        .filter(entry -> entry.start().equals(start))
                        .findAny()
                        .orElse(null);
    }

    /** Looks at the next entries of the span in which the last dispatcher had delayed ones. */
    private void search() {
        Delays delays = singles.delays;
        StoredParts.Span span = delays.unsearched();
        if (span == null || !delays.canSearch()) {
            return;
        }
        SingleEntries.Stretch stretch = log.undeleted(span.from(), span.to(), MAX_SEARCHED_AT_ONCE);
        Offset searchedTo = stretch.to();
        for (int i = 0; i < stretch.entries().size(); i++) {
            Offset start = stretch.entries().get(i);
            if (!isAtHand(start)) {
                fetches.want(stretch.entries().subList(i, stretch.entries().size()));
                searchedTo = start;
                break;
            }
            LogEntry<E> entry = atHand(start);
            if (entry != null && singles.parts.find(start) == null && !singles.parts.isFinished(start)) {
                delays.onFound(entry);
            }
        }
        delays.onSearched(searchedTo);
    }
}
