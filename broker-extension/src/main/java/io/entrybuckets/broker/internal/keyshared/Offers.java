package io.entrybuckets.broker.internal.keyshared;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.Singles;
import io.entrybuckets.broker.internal.lanes.log.Known;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.singly.Part;
import io.entrybuckets.broker.internal.lanes.singly.Parts;
import io.entrybuckets.broker.internal.lanes.singly.Unfinished;
import io.entrybuckets.proto.internal.OpenBatch;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.Time;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Sends a consumer what is still open of a part, in a form that its client will acknowledge. */
final class Offers<E> {
    private record PutOff(Part part, long dueMillis) {}

    private final Singles singles;
    private final Parts parts;
    private final StockHost<E> host;
    private final int rescheduleMillis;

    /** The parts that an entry filter wants to see again, and damaged ones that must wait. The oldest is first. */
    private final Deque<PutOff> putOff = new ArrayDeque<>();

    Offers(Singles singles, StockHost<E> host, int rescheduleMillis) {
        this.singles = singles;
        parts = singles.parts;
        this.host = host;
        this.rescheduleMillis = rescheduleMillis;
    }

    /** As {@link Parts#open}, with what Pulsar knows of the entry. */
    Unfinished open(LogEntry<E> read) {
        Unfinished entry = parts.open(read);
        learn(entry);
        return entry;
    }

    void learn(Unfinished entry) {
        Known known = singles.known(entry.start, entry.size());
        if (known != null) {
            parts.learn(entry, known.deleted(), known.pending());
        } else if (!entry.isUntouched()) {
            parts.learn(entry, new BitSet(), new BitSet());
        }
    }

    /** Most clients never acknowledge a batch with hidden messages. One that has acknowledged some of this very part will. */
    static boolean mayMask(Seat<?> seat, Part part) {
        return seat.hand.acknowledgesIndexes() && part.wasLastIn(seat.hand);
    }

    /** The {@code batch} is needed unless the part is the whole entry. */
    void offer(Seat<E> seat, LogEntry<E> read, @Nullable OpenBatch batch, Part part, long nowMillis) {
        if (parts.completeIfDone(part)) {
            return;
        }
        int open = part.openMessages();
        if (open == 0) {
            // A transaction has the rest.
            parts.putAside(part);
        } else if (open < part.size() && part.indexes != null && !mayMask(seat, part)) {
            parts.explode(part).forEach(single -> offer(seat, read, batch, single, nowMillis));
        } else {
            boolean waits = part.damaged && !host.countDamaged(read.start());
            switch (waits ? StockLink.Verdict.RESCHEDULE : seat.link.filter(read, open)) {
                case ACCEPT -> send(seat, read, batch, part, open < part.size() ? part.open() : null, nowMillis);
                case REJECT -> parts.complete(part);
                case RESCHEDULE -> {
                    parts.putAside(part);
                    putOff.add(new PutOff(part, nowMillis + rescheduleMillis));
                }
            }
        }
    }

    private void send(
            Seat<E> seat,
            LogEntry<E> read,
            @Nullable OpenBatch batch,
            Part part,
            @Nullable BitSet open,
            long nowMillis) {
        parts.hand(part, seat.hand, nowMillis);
        PartId id = host.nameOf(new PartId(read.start().ledger(), read.start().entry(), part.id, false));
        byte[] bytes = part.indexes == null ? null : requireNonNull(batch).encode(part.indexes);
        int messages = part.damaged && open == null ? 1 : part.size();
        seat.add(new Parcel<>(read, id, bytes, messages, open, part.redeliveries), part.slices(), nowMillis);
    }

    void onTick(long nowMillis) {
        while (nextDeadlineMillis() <= nowMillis) {
            Part part = putOff.remove().part();
            if (part.waits()) {
                part.redeliveries++;
                parts.owe(part);
            }
        }
    }

    long nextDeadlineMillis() {
        return putOff.isEmpty() ? Time.NEVER : putOff.element().dueMillis();
    }
}
