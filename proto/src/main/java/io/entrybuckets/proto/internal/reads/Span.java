package io.entrybuckets.proto.internal.reads;

import io.entrybuckets.proto.internal.Offset;

/** The entries of a log from one offset up to another. */
public record Span(Offset from, Offset to) {
    public static final Span NONE = new Span(Offset.START, Offset.START);

    /** Returns the one entry that an offset lies before, or in. */
    public static Span entryAt(Offset place) {
        return new Span(place.entryStart(), Offset.after(place.ledger(), place.entry()));
    }

    public boolean isEmpty() {
        return !from.isBefore(to);
    }

    /** Returns the smallest span that covers both. */
    public Span cover(Span other) {
        return isEmpty() ? other : new Span(from.min(other.from), to.max(other.to));
    }
}
