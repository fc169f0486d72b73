package io.entrybuckets.client.internal.member;

import io.entrybuckets.client.internal.member.behind.Failure;
import io.entrybuckets.client.internal.member.behind.KeyBehind;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A message that has left the inbox, and what may become of it other than a cumulative acknowledgement. */
public final class Handed<M> {
    public final M message;
    public final Batch<M> batch;
    public final int index;

    /** All 32 bits of its key's hash. */
    public final int key;

    /** Its run's, until it is left behind. */
    Delivery<M> delivery;

    public Handed(M message, Batch<M> batch, int index, Delivery<M> delivery) {
        this(message, batch, index, delivery, KeyProgress.routed(batch.hash(index), delivery.stamp));
    }

    Handed(M message, Batch<M> batch, int index, Delivery<M> delivery, int key) {
        this.message = message;
        this.batch = batch;
        this.index = index;
        this.delivery = delivery;
        this.key = key;
    }

    public long ticket() {
        return delivery.ticket;
    }

    public Standing standing(long nowMillis) {
        if (!delivery.isGood(index, key)) {
            return Standing.VOID;
        }
        return delivery.session.hasLease(nowMillis) ? Standing.GOOD : Standing.UNKNOWN;
    }

    /** Whether it is the member's to handle, and no other is waiting for its lane. */
    public boolean mayStart(long nowMillis) {
        return standing(nowMillis) == Standing.GOOD
                && delivery.session.claims.flowing.contains(KeyProgress.hashOf(key));
    }

    /** Returns how often it has failed. */
    public int attempts() {
        if (delivery instanceof DelayedDelivery<M> delayed) {
            return delivery.session.delayed.attemptsAt(delayed.due);
        }
        return delivery instanceof Redelivery<M> again
                ? again.turn.owner().attemptsAt(again.turn.place())
                : delivery.session.failuresOf(((RunDelivery<M>) delivery).places, index);
    }

    /** Whether its last failure was at this consumer, and has counted. */
    public boolean hasFailedHere() {
        return delivery instanceof Redelivery<M> again
                ? again.turn.owner().hasFailedHere(again.turn.place())
                : delivery instanceof DelayedDelivery && attempts() > 0;
    }

    /**
     * Lets acknowledgements pass some messages of one key, and all that follow them.
     *
     * @param line in order. Every earlier message of the key is over, or left behind
     */
    public static <M> void leaveBehind(List<Handed<M>> line) {
        // Once the first is left behind, the others would count as void.
        line.stream()
                .filter(handed -> handed.delivery.isGood(handed.index, handed.key))
                .toList()
                .forEach(handed -> handed.leaveBehind(Offset.START, true));
    }

    /** {@code shownTo} is how far the lane has handed over later messages of the key, if it has. */
    void leaveBehind(Offset shownTo, boolean isFirst) {
        if (delivery instanceof RunDelivery<M> entry) {
            Mark after = entry.places.before(index + 1);
            KeyBehind<Batch<M>> owner = entry.session.keys.findOrAdd(key);
            delivery = new Redelivery<>(
                    entry.session,
                    owner.adopt(entry.places.before(index), after, shownTo.max(after.passed()), isFirst));
        }
    }

    // ---- Once it is left behind, or if it was delayed. Nothing comes of these for a message that is void.

    /** Tells operators why its key is behind. */
    public void blame(KeyProgress.Reason reason) {
        if (delivery instanceof Redelivery<M> again && again.turn.isOut()) {
            again.turn.owner().blame(reason, batch.note(index, null));
        }
    }

    /** Has it come again: after a failure's wait, or as soon as it can. */
    public void putBack(@Nullable Failure failure) {
        if (delivery instanceof Redelivery<M> again && again.turn.isOut()) {
            again.turn.owner().putBack(again.turn, batch.alone(index), failure);
            if (failure != null) {
                again.session.wakeAt(failure.dueAtMillis());
            }
        } else if (delivery instanceof DelayedDelivery<M> delayed) {
            delivery.session.delayed.putBack(delayed.due, failure, delivery.session.nowMillis());
        }
    }

    /** Acknowledges it alone. */
    public void finish() {
        if (delivery instanceof Redelivery<M> again) {
            again.finish();
        } else if (delivery instanceof DelayedDelivery<M> delayed) {
            delayed.finish();
        }
    }
}
