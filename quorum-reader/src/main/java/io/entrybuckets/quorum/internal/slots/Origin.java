package io.entrybuckets.quorum.internal.slots;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One pass over one cluster's subscription. When the cluster is read again, or replaced, that is another origin. */
public final class Origin {
    /** How much slower silence counts against a cluster that may be waiting for an acknowledgement. */
    private static final int HELD_BACK_PATIENCE = 10;

    private final String name;

    /**
     * By segment. After a split, Pulsar holds the children back until the parent is acknowledged. With one trail for all
     * segments, two clusters could each keep their parent waiting for a copy that is in a child of the other.
     */
    final Map<Long, Trail> trails = new HashMap<>();

    /** The time for which it has had room, and so was asked for more. A cluster that is held back is not silent. */
    long askedMillis;

    /** The clock of its silence in a slot: see {@link #ask}. */
    private long owingMillis;

    private final long[] heardAtMillis = new long[Limits.SLOTS];
    private final long[] publishMillis = new long[Limits.SLOTS];
    private final long[] latestPublishMillis = new long[Limits.SLOTS];
    private long lastHeardAtMillis;

    long heldBytes;
    int heldCopies;
    int unprovenSlots;

    /** For how long it has had no room, and nothing that it holds was decided. */
    long jammedMillis;

    /** The {@link #askedMillis} at which it last forgot copies, or -1. */
    long forgotAtMillis = -1;

    /** The count of agreed messages when this pass began, if an earlier pass forgot copies; else -1. */
    long agreedAtRewind = -1;

    /** The passes in a row before this one that got the cluster acknowledged no further. */
    int idlePasses;

    /** The look that is under way. */
    @Nullable
    Look look;

    /** The last look that came to the cluster's end. */
    @Nullable
    Look finishedLook;

    long lookDueAtMillis;
    long lookPauseMillis;

    /** Stands in for the stretch of a copy that a look has found. It is in no trail. */
    final Trail.Stretch offTrail = new Trail().extendTo(this);

    boolean wasAcknowledged;
    boolean reportedUnchecked;

    Origin(String name) {
        this.name = name;
    }

    public String name() {
        return name;
    }

    /** Notes a batch, and returns the stretch of the trail that holds it. */
    Trail.Stretch extendTrail(CopyBatch batch) {
        Trail trail = trails.computeIfAbsent(batch.segment(), any -> new Trail());
        trail.extendedAtMillis = askedMillis;
        return trail.extendTo(batch.lastId());
    }

    /**
     * Counts a tick in which it had room. A segment that has gone quiet and is not acknowledged to its end may have been split. Then it is the reader that keeps the cluster silent, and giving it up would skip what it has.
     */
    void ask(long quietMillis) {
        askedMillis += Limits.TICK_MILLIS;
        boolean heldBack =
                trails.values().stream().anyMatch(trail -> askedMillis - trail.extendedAtMillis >= quietMillis);
        owingMillis += heldBack ? Limits.TICK_MILLIS / HELD_BACK_PATIENCE : Limits.TICK_MILLIS;
    }

    /** Keeps the last time, not the highest: a forged one is believed only until the next honest message. */
    void heard(int slot, long messagePublishMillis) {
        heardAtMillis[slot] = owingMillis;
        publishMillis[slot] = messagePublishMillis;
        latestPublishMillis[slot] = Math.max(latestPublishMillis[slot], messagePublishMillis);
        lastHeardAtMillis = askedMillis;
    }

    long silentMillis() {
        return askedMillis - lastHeardAtMillis;
    }

    long silentMillis(int slot) {
        return owingMillis - heardAtMillis[slot];
    }

    /** When the last message that it delivered in a slot was sent, by any writer. */
    long publishMillis(int slot) {
        return publishMillis[slot];
    }

    /** Dates its last message in a slot by the fastest of the writers' clocks, so that a slow one makes none look old. */
    long latestPublishMillis(int slot) {
        return latestPublishMillis[slot];
    }

    void hold(Held held) {
        heldBytes += held.bytes();
        heldCopies++;
    }

    void release(Held held) {
        heldBytes -= held.bytes();
        heldCopies--;
        jammedMillis = 0;
    }
}
