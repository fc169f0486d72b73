package io.entrybuckets.quorum.internal.slots;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * What one segment of a cluster has delivered and has not been acknowledged. An acknowledgement is cumulative, so it stops at the
 * first stretch with a copy that is undecided, or is of a message that the application has not acknowledged.
 */
final class Trail {
    /** Beyond this, the last stretch grows instead: acknowledgements get coarser, and memory stays the same. */
    private static final int MAX_STRETCHES = 1_024;

    private final Deque<Stretch> stretches = new ArrayDeque<>();

    /** In its origin's {@link Origin#askedMillis}. */
    long extendedAtMillis;

    Stretch extendTo(Object lastId) {
        if (stretches.size() < MAX_STRETCHES) {
            stretches.add(new Stretch(lastId));
        }
        Stretch last = stretches.getLast();
        last.lastId = lastId;
        return last;
    }

    /** The id up to which the cluster can newly be acknowledged, once the application has so many messages. */
    @Nullable
    Object advance(long acknowledgedMessages) {
        Object id = null;
        while (!stretches.isEmpty()
                && stretches.getFirst().undecided == 0
                && stretches.getFirst().neededMessages <= acknowledgedMessages) {
            id = stretches.removeFirst().lastId;
        }
        return id;
    }

    boolean isEmpty() {
        return stretches.isEmpty();
    }

    static final class Stretch {
        private Object lastId;
        private long undecided;
        private long neededMessages;

        private Stretch(Object lastId) {
            this.lastId = lastId;
        }

        void hold() {
            undecided++;
        }

        /** Ends a {@link #hold}: the copy is of no more use once the application has acknowledged so many messages. */
        void settle(long messages) {
            undecided--;
            neededMessages = messages;
        }
    }
}
