package io.entrybuckets.client.internal.member;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.internal.member.behind.KeyBehind;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** One entry of a run on its way through the inbox: first prefetched, then handed over message by message. */
final class RunDelivery<M> extends Delivery<M> {
    final RunProgress run;
    final Places places;
    final int permits;
    final long cost;
    final long arrivedAtMillis;

    /** The messages that stock consumers have acknowledged. */
    private final BitSet omitted;

    boolean lost;

    /** Null once nothing more of it will be handed over, so that an unacknowledged entry holds no payload. */
    private @Nullable Batch<M> batch;

    /** Every message before this one has been handed over, is not ours, or has gone to a key that is behind. */
    private int next;

    /** The run's ranges when they last covered the whole stamp: the fast path, in which no key is hashed. */
    private @Nullable Ranges covering;

    private int hashedIndex = -1;
    private int hashedKey;

    RunDelivery(
            SegmentSession<M> session, RunProgress run, Batch<M> batch, BitSet omitted, Places places, long nowMillis) {
        super(session, batch.stamp());
        this.run = run;
        this.batch = batch;
        this.omitted = omitted;
        this.places = places;
        arrivedAtMillis = nowMillis;
        permits = batch.permits();
        cost = batch.cost();
        next = places.firstFrom(run.start.passed());
    }

    /** Skips the messages of other owners, of keys that are behind and those that are omitted, and returns whether one is left. */
    @SuppressWarnings("ReferenceEquality")
    boolean hasNext() {
        Ranges ours = run.flowing;
        if (ours == covering || ours.covers(stamp.start(), stamp.end())) {
            covering = ours;
        } else if (!ours.overlaps(stamp.start(), stamp.end())) {
            next = places.size();
        }
        if (ours != covering || !session.keys.isEmpty() || !omitted.isEmpty()) {
            while (next < places.size()
                    && (omitted.get(next) || !ours.contains(KeyProgress.hashOf(keyAt(next))) || divertsNext())) {
                next++;
            }
        }
        return next < places.size();
    }

    private boolean divertsNext() {
        KeyBehind<Batch<M>> key = session.keys.findForLane(keyAt(next));
        return key != null && key.onShown(places.before(next), places.before(next + 1), () -> batch().alone(next));
    }

    Batch<M> batch() {
        return requireNonNull(batch);
    }

    int next() {
        return next;
    }

    int keyAt(int index) {
        if (hashedIndex != index) {
            hashedKey = KeyProgress.routed(batch().hash(index), stamp);
            hashedIndex = index;
        }
        return hashedKey;
    }

    @Override
    boolean isGood(int index, int key) {
        KeyBehind<Batch<M>> behind = session.keys.find(key);
        Offset place = places.of(index);
        return run.wasHanded(KeyProgress.hashOf(key), place) && (behind == null || !behind.voids(place));
    }

    @Override
    boolean isLost() {
        return lost;
    }

    @Override
    boolean isOpen() {
        return batch != null;
    }

    /** Returns the mark that acknowledging up to a message takes the run to. */
    Mark pointAfter(int index) {
        return places.before(wasHandedAfter(index) ? index + 1 : next);
    }

    /** The message is made first: if that fails, no acknowledgement must cover it. */
    M take() {
        M message = batch().message(next, this, session.failuresOf(places, next));
        onHanded(next++);
        return message;
    }

    /** Returns what has not been handed over. Nothing more comes from this one. */
    RunDelivery<M> rest() {
        RunDelivery<M> rest = new RunDelivery<>(session, run, batch(), omitted, places, arrivedAtMillis);
        rest.next = next;
        close();
        return rest;
    }

    /** Tells the run how far this entry has been handed over. */
    void recordHanded() {
        run.handed = run.handed.max(places.before(next));
    }

    void close() {
        batch = null;
    }

    /** Other owners' messages after the last of ours count too. */
    @Override
    void recordAcked() {
        if (lastAcked() >= 0 || (!holdsMessages() && (isStarted() || batch == null))) {
            run.acked = run.acked.max(pointAfter(lastAcked()));
        }
    }
}
