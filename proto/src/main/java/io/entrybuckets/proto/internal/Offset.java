package io.entrybuckets.proto.internal;

/**
 * A point between two messages of a segment: just before message {@code index} of an entry.
 *
 * <p>Watermarks and read positions are both offsets, so "up to" always excludes and "from" always includes. The entry
 * need not exist: the point after a ledger's last entry is a valid offset.
 */
public record Offset(long ledger, long entry, int index) implements Comparable<Offset> {
    /** Before every message. */
    public static final Offset START = new Offset(-1, 0, 0);

    public Offset {
        if (ledger < -1 || entry < 0 || index < 0) {
            throw new IllegalArgumentException("Not an offset: " + ledger + ":" + entry + ":" + index);
        }
    }

    public static Offset before(long ledger, long entry) {
        return new Offset(ledger, entry, 0);
    }

    public static Offset after(long ledger, long entry) {
        return new Offset(ledger, entry + 1, 0);
    }

    /** Returns the point before this entry's first message. */
    public Offset entryStart() {
        return index == 0 ? this : before(ledger, entry);
    }

    public boolean isBefore(Offset other) {
        return compareTo(other) < 0;
    }

    public Offset max(Offset other) {
        return isBefore(other) ? other : this;
    }

    public Offset min(Offset other) {
        return other.isBefore(this) ? other : this;
    }

    @Override
    public int compareTo(Offset other) {
        if (ledger != other.ledger) {
            return Long.compare(ledger, other.ledger);
        }
        return entry != other.entry ? Long.compare(entry, other.entry) : Integer.compare(index, other.index);
    }

    @Override
    public String toString() {
        return ledger + ":" + entry + (index == 0 ? "" : ":" + index);
    }
}
