package io.entrybuckets.broker.internal.reads;

import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;

/**
 * The memory that all reads of a broker may hold together. Whoever is about to fetch, copy or encode a message takes the
 * bytes first, and is refused if they are not there. Nobody waits while holding any. For any thread, under this
 * object's lock.
 */
public final class ReadBudget {
    /** A quarter of the heap. That is the JVM's, so there is one for all topics and routes. */
    public static final ReadBudget OF_BROKER =
            new ReadBudget(Runtime.getRuntime().maxMemory() / 4);

    /** An account above this leaves an eighth of the budget alone, so that large values never shut out small ones. */
    private static final int SMALL_BYTES = 256 << 10;

    private final long limitBytes;
    private final long largeLimitBytes;
    private long heldBytes;

    public ReadBudget(long limitBytes) {
        this.limitBytes = limitBytes;
        largeLimitBytes = limitBytes - limitBytes / 8;
    }

    public Account open() {
        return new Account();
    }

    public synchronized long heldBytes() {
        return heldBytes;
    }

    /** Whether over half of it is held. */
    public boolean isTight() {
        return heldBytes() > limitBytes / 2;
    }

    /** What one step of a read holds. A call that would raise that too far throws a {@link ReadRefusal} instead. */
    public final class Account implements AutoCloseable {
        private long usedBytes;
        private long reservedBytes;
        private boolean closed;

        private Account() {}

        public void take(long bytes) {
            synchronized (ReadBudget.this) {
                change(usedBytes + bytes, reservedBytes);
            }
        }

        public void giveBack(long bytes) {
            take(-bytes);
        }

        /** Gives back what is used beyond this. */
        public void keep(long bytes) {
            synchronized (ReadBudget.this) {
                change(Math.min(usedBytes, bytes), reservedBytes);
            }
        }

        /** Sets this much aside for later takes, so that several large reads do not all fail halfway. */
        public void reserve(long bytes) {
            synchronized (ReadBudget.this) {
                change(usedBytes, bytes);
            }
        }

        /** Gives everything back. Storage may still answer after that, and then finds no room. */
        @Override
        public void close() {
            synchronized (ReadBudget.this) {
                change(0, 0);
                closed = true;
            }
        }

        private void change(long used, long reserved) {
            long wanted = Math.max(used, reserved);
            long more = wanted - Math.max(usedBytes, reservedBytes);
            if (more > 0 && wanted > largeLimitBytes) {
                throw new ReadRefusal(
                        Kind.TOO_LARGE,
                        "The read takes over " + (largeLimitBytes >> 20) + " MB of the broker's memory, which is all"
                                + " that reads get: ask one segment at a time, or give the broker a larger heap");
            } else if (more > 0
                    && (closed || heldBytes + more > (wanted > SMALL_BYTES ? largeLimitBytes : limitBytes))) {
                throw new ReadRefusal(
                        Kind.UNAVAILABLE,
                        "Other reads hold the " + (limitBytes >> 20)
                                + " MB that the broker has for them: try again, or send fewer at once");
            }
            heldBytes += more;
            usedBytes = Math.max(0, used);
            reservedBytes = reserved;
        }
    }
}
