package io.entrybuckets.broker.internal.keyshared;

import io.entrybuckets.broker.internal.lanes.SegmentDispatcher;
import io.entrybuckets.broker.internal.lanes.history.Cause;
import io.entrybuckets.broker.internal.lanes.singly.Hand;
import io.entrybuckets.broker.internal.lanes.singly.Part;
import io.entrybuckets.broker.internal.lanes.singly.Parts;
import io.entrybuckets.broker.internal.lanes.singly.Unfinished;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.Time;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The front end for stock Key_Shared consumers. Its methods change state and nothing else: the host then calls {@link #onTick},
 * and has the dispatcher advance.
 *
 * @param <E> a stored entry
 */
public final class StockConsumers<E> {
    /** Some messages of an entry that has so many. */
    public record Messages(Offset entry, int size, BitSet indexes) {}

    /**
     * The oldest message that a consumer has not acknowledged.
     *
     * @param sure false if it may as well be a later one of the same part that the application has not got past
     */
    public record Oldest(Offset message, long heldMillis, boolean sure) {}

    private final SegmentDispatcher<E> dispatcher;
    private final Parts parts;
    private final StockHost<E> host;
    private final OpenBatches<E> batches;
    private final Offers<E> offers;
    private final Cutter<E> cutter;
    private final Seating<E> seating;

    /** An entry filter sees a part that it has put off again after {@code rescheduleMillis}. */
    public StockConsumers(
            SegmentDispatcher<E> dispatcher, StockHost<E> host, int moveDeadlineMillis, int rescheduleMillis) {
        this.dispatcher = dispatcher;
        this.host = host;
        parts = dispatcher.singles().parts;
        batches = new OpenBatches<>(host, dispatcher::isInWindow);
        offers = new Offers<>(dispatcher.singles(), host, rescheduleMillis);
        cutter = new Cutter<>(dispatcher.singles(), batches, offers, host);
        seating = new Seating<>(dispatcher, moveDeadlineMillis);
    }

    // ---- What a consumer does

    /** The id must be no member's. */
    public Seat<E> join(long id, StockLink<E> link, long nowMillis) {
        Seat<E> seat = new Seat<>(id, link, cutter, () -> parts.unacknowledged() < host.maxUnacknowledged(), nowMillis);
        dispatcher.join(id, seat, nowMillis);
        seating.add(seat);
        return seat;
    }

    public void leave(Seat<E> seat, long nowMillis) {
        parts.in(seat.hand).toList().forEach(parts::owe);
        seating.remove(seat);
        dispatcher.leave(seat.id, Cause.LEFT, nowMillis);
        // Before the dispatcher next advances, or members would be granted the slices in between.
        seating.advance(nowMillis);
    }

    /** It may acknowledge what it was sent on an earlier connection. Returns how many messages have left a consumer's hand. */
    public int acknowledge(Seat<E> seat, List<Ack> acks, long nowMillis) {
        int before = parts.unacknowledged();
        Offset logEnd = dispatcher.logEnd();
        for (Ack ack : acks) {
            if (ack.id().isOfEntryBefore(logEnd)) {
                parts.acknowledge(ack.id(), ack.messages(), nowMillis);
            }
            if (ack.byBitSet()) {
                seat.hand.onIndexesAcknowledged();
            }
        }
        dispatcher.onAcknowledgedSingly(seat.id, nowMillis);
        return before - parts.unacknowledged();
    }

    /** It wants some parts again, after a negative acknowledgement or a timeout. Returns how many messages that is. */
    public int refuse(Seat<E> seat, List<PartId> ids) {
        return refuse(seat, ids.stream().flatMap(id -> Stream.ofNullable(find(id))));
    }

    /** It has dropped all that it has not acknowledged. Returns how many messages that is. */
    public int refuseAll(Seat<E> seat) {
        return refuse(seat, parts.in(seat.hand));
    }

    private int refuse(Seat<E> seat, Stream<Part> refused) {
        int before = seat.unacknowledged();
        for (Part part : refused.toList()) {
            if (seat.hand.equals(part.hand())) {
                part.redeliveries++;
                parts.owe(part);
            }
        }
        return before - seat.unacknowledged();
    }

    private @Nullable Part find(PartId id) {
        Unfinished entry = entryOf(id);
        return entry == null ? null : entry.part(id.part());
    }

    private @Nullable Unfinished entryOf(PartId id) {
        return id.isOfEntryBefore(dispatcher.logEnd()) ? parts.find(id.entryStart()) : null;
    }

    // ---- Transactions, which Pulsar keeps by real positions

    /** Returns what an acknowledgement names, or null unless all of that has been sent and is unacknowledged. */
    public @Nullable Messages resolve(Ack ack) {
        Unfinished entry = entryOf(ack.id());
        Part part = find(ack.id());
        if (entry == null || entry.size() == 0 || (part == null && ack.id().part() != PartId.WHOLE)) {
            return null;
        }
        IntPredicate named = Objects.requireNonNullElse(ack.messages(), place -> true);
        BitSet indexes = new BitSet();
        IntStream.range(0, part == null ? entry.size() : part.size())
                .filter(named)
                .forEach(place -> indexes.set(part == null ? place : part.indexOf(place)));
        return indexes.isEmpty() || indexes.stream().anyMatch(entry::isDone)
                ? null
                : new Messages(entry.start, entry.size(), indexes);
    }

    /** Pulsar has been asked to acknowledge some messages in a transaction. It may keep some even if it has refused. */
    public void onPending(Seat<E> seat, List<Messages> pending, boolean accepted, long nowMillis) {
        for (Messages messages : pending) {
            Unfinished entry = parts.find(messages.entry());
            if (entry != null) {
                parts.enlist(entry, accepted ? messages.indexes() : new BitSet());
                learn(entry);
            }
        }
        dispatcher.onAcknowledgedSingly(seat.id, nowMillis);
    }

    public void onTransactionEnded(long nowMillis) {
        parts.inTransactions().forEach(this::learn);
        dispatcher.onPartsChanged(nowMillis);
    }

    private void learn(Unfinished entry) {
        offers.learn(entry);
        parts.settle(entry);
    }

    // ---- Time

    public void onTick(long nowMillis) {
        seating.seats().forEach(Seat::beginTurn);
        offers.onTick(nowMillis);
        seating.advance(nowMillis);
    }

    /** Comes after the dispatcher has advanced. */
    public void trim() {
        batches.trim();
    }

    /** The dispatcher's deadlines are not among these. */
    public long nextDeadlineMillis() {
        return seating.seats().stream().anyMatch(Seat::isYielding)
                ? Time.LONG_AGO
                : Math.min(offers.nextDeadlineMillis(), seating.nextDeadlineMillis());
    }

    // ---- What an operator may ask

    public boolean isEmpty() {
        return seating.seats().isEmpty();
    }

    /** Returns the memory that open batches take. */
    public long openBytes() {
        return batches.bytes();
    }

    /** Returns for how long a consumer has had messages and acknowledged none. */
    public long silentMillis(Seat<E> seat, long nowMillis) {
        return seat.hand.parts() == 0 ? 0 : seat.hand.silentMillis(nowMillis);
    }

    /** A message counts as held from when the application can be taken to have come to it. */
    public Optional<Oldest> oldest(Seat<E> seat, long nowMillis) {
        Hand hand = seat.hand;
        return parts.in(hand)
                .filter(part -> part.openMessages() > 0)
                .min(Comparator.comparingLong(Part::serial))
                .map(part -> new Oldest(
                        new Offset(
                                part.entry.start.ledger(),
                                part.entry.start.entry(),
                                part.indexOf(part.open().nextSetBit(0))),
                        Math.min(
                                nowMillis - part.sentAtMillis(),
                                hand.hasPassed(part) ? Long.MAX_VALUE : hand.silentMillis(nowMillis)),
                        part.openMessages() == 1 || hand.acknowledgesIndexes()));
    }
}
