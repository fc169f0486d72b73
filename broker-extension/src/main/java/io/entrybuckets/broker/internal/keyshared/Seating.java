package io.entrybuckets.broker.internal.keyshared;

import io.entrybuckets.broker.internal.lanes.SegmentDispatcher;
import io.entrybuckets.broker.internal.lanes.Singles;
import io.entrybuckets.broker.internal.lanes.singly.Part;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.Time;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * Moves slices towards their {@link Shares}. A slice that should move is paused, and goes once its owner has acknowledged all
 * that it was sent of it.
 *
 * <p>A stock consumer cannot be made to drop what it has prefetched, so no move is forced. At a deadline, one that will not end
 * by itself is called off: the slice flows on where it is for a while, and another moves in its place.
 */
final class Seating<E> {
    /** A consumer gets twice as long each time that it has missed the deadline, up to so many times the setting. */
    private static final int MAX_PATIENCE = 64;

    /** What is under way at one seat. */
    private static final class Moves {
        long paused;
        long pinned;
        int patience = 1;
        long deadlineMillis = Time.NEVER;
    }

    private final SegmentDispatcher<E> dispatcher;
    private final int deadlineMillis;

    /** In the order in which they came. */
    private final Map<Seat<E>, Moves> seats = new LinkedHashMap<>();

    /** The slices that the targets share out. */
    private long shared;

    private boolean stale;

    Seating(SegmentDispatcher<E> dispatcher, int deadlineMillis) {
        this.dispatcher = dispatcher;
        this.deadlineMillis = deadlineMillis;
    }

    Set<Seat<E>> seats() {
        return seats.keySet();
    }

    void add(Seat<E> seat) {
        seats.put(seat, new Moves());
        stale = true;
    }

    void remove(Seat<E> seat) {
        seats.remove(seat);
        stale = true;
    }

    void advance(long nowMillis) {
        seats.forEach((seat, moves) -> {
            if (moves.deadlineMillis <= nowMillis) {
                onDeadline(seat, moves, nowMillis);
            }
        });
        if (isOutOfDate()) {
            setTargets();
        }
        long taken = 0;
        for (Map.Entry<Seat<E>, Moves> each : seats.entrySet()) {
            letGo(each.getKey(), each.getValue(), nowMillis);
            taken |= each.getKey().owned;
        }
        for (Map.Entry<Seat<E>, Moves> each : seats.entrySet()) {
            Seat<E> seat = each.getKey();
            own(seat, each.getValue(), seat.owned | (seat.target & ~taken), each.getValue().paused, nowMillis);
        }
    }

    long nextDeadlineMillis() {
        long nextMillis = isOutOfDate() ? Time.LONG_AGO : Time.NEVER;
        for (Map.Entry<Seat<E>, Moves> each : seats.entrySet()) {
            boolean drained = (each.getValue().paused & ~each.getKey().hand.slices()) != 0;
            nextMillis = Math.min(nextMillis, drained ? Time.LONG_AGO : each.getValue().deadlineMillis);
        }
        return nextMillis;
    }

    private boolean isOutOfDate() {
        return !seats.isEmpty() && (stale || shared != share());
    }

    /** Stock consumers keep a slice until its watermark says all that they have acknowledged, so that few moves need a bequest. */
    private long share() {
        Singles singles = dispatcher.singles();
        if (singles.members() == 0) {
            return Slices.ALL;
        }
        return (singles.leavesAllToMembers()
                        ? singles.parts.slicesOfUncut()
                        : Shares.ofStock(seats.size(), singles.members()))
                | singles.slicesStillSpreading()
                | singles.parts.slicesWithHoles();
    }

    private void setTargets() {
        shared = share();
        stale = false;
        long[] targets = Shares.even(
                seats.keySet().stream().mapToLong(Seat::owned).toArray(),
                shared,
                seats.values().stream().mapToLong(moves -> moves.pinned).reduce(0, (one, other) -> one | other));
        int n = 0;
        for (Seat<E> seat : seats.keySet()) {
            seat.target = targets[n++];
        }
    }

    private void letGo(Seat<E> seat, Moves moves, long nowMillis) {
        long leaving = seat.owned & ~seat.target;
        long stopped = leaving == 0 ? 0 : leaving & (moves.paused | ~seat.amidChunks(nowMillis));
        long drained = stopped & ~seat.hand.slices();
        own(seat, moves, seat.owned & ~drained, stopped & ~drained, nowMillis);
        if (leaving == drained && moves.pinned == 0) {
            moves.deadlineMillis = Time.NEVER;
            moves.patience = 1;
        } else if (moves.deadlineMillis == Time.NEVER) {
            moves.deadlineMillis = nowMillis + (long) moves.patience * deadlineMillis;
        }
    }

    private void own(Seat<E> seat, Moves moves, long slices, long paused, long nowMillis) {
        if (slices != seat.owned || paused != moves.paused) {
            seat.owned = slices;
            moves.paused = paused;
            dispatcher.own(seat.id, slices, paused, nowMillis);
        }
    }

    /**
     * A consumer that is working through its prefetch is waited for. One that has gone past a message, or asks for more and
     * acknowledges nothing, may be waiting for the very messages that are held back.
     */
    private void onDeadline(Seat<E> seat, Moves moves, long nowMillis) {
        long held = seat.isHungry() && seat.hand.silentMillis(nowMillis) >= deadlineMillis
                ? seat.hand.slices()
                : dispatcher
                        .singles()
                        .parts
                        .in(seat.hand)
                        .filter(seat.hand::hasPassed)
                        .mapToLong(Part::slices)
                        .reduce(0, (one, other) -> one | other);
        long pinned = held & (moves.paused | moves.pinned);
        if ((pinned & moves.paused) != 0) {
            moves.patience = Math.min(MAX_PATIENCE, 2 * moves.patience);
        }
        // A pin lasts for one deadline, unless another move has failed in that time.
        pinned = (pinned & moves.paused) == 0 ? 0 : pinned;
        stale |= pinned != moves.pinned;
        moves.pinned = pinned;
        moves.deadlineMillis = Time.NEVER;
    }
}
