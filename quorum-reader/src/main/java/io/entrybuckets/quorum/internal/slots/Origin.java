package io.entrybuckets.quorum.internal.slots;

/** One pass over one cluster's subscription. When the cluster is read again, or replaced, that is another origin. */
public final class Origin {
    private final String name;
    final Trail trail = new Trail();

    /** The time for which it has had room, and so was asked for more. A cluster that is held back is not silent. */
    long askedMillis;

    private final long[] heardAtMillis = new long[Limits.SLOTS];
    private final long[] publishMillis = new long[Limits.SLOTS];
    private long lastHeardAtMillis;

    long heldBytes;
    int heldCopies;
    int unprovenLanes;

    /** For how long it has had no room, and nothing that it holds was decided. */
    long jammedMillis;

    /** The {@link #askedMillis} at which it last forgot copies, or -1. */
    long forgotAtMillis = -1;

    /** The count of agreed messages when this pass began, if an earlier pass forgot copies; else -1. */
    long agreedAtRewind = -1;

    /** The passes in a row before this one that got the cluster acknowledged no further. */
    int idlePasses;

    boolean wasAcknowledged;
    boolean reportedUnchecked;

    Origin(String name) {
        this.name = name;
    }

    public String name() {
        return name;
    }

    /** Keeps the last time, not the highest: a forged one is believed only until the next honest message. */
    void heard(int slot, long messagePublishMillis) {
        heardAtMillis[slot] = askedMillis;
        publishMillis[slot] = messagePublishMillis;
        lastHeardAtMillis = askedMillis;
    }

    long silentMillis() {
        return askedMillis - lastHeardAtMillis;
    }

    long silentMillis(int slot) {
        return askedMillis - heardAtMillis[slot];
    }

    /** When the last message that it delivered in a slot was sent, by any writer. */
    long publishMillis(int slot) {
        return publishMillis[slot];
    }

    void hold(Held held) {
        heldBytes += held.copy().bytes();
        heldCopies++;
    }

    void release(Held held) {
        heldBytes -= held.copy().bytes();
        heldCopies--;
        jammedMillis = 0;
    }
}
