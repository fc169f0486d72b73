package io.entrybuckets.quorum.internal.merge;

import org.jspecify.annotations.Nullable;

/** A source in the present configuration. */
final class Voter<S, E> {
    final String name;
    final S settings;
    final Feed<E> feed;
    final long openedAfterOffset;

    /** Its first element above the last emitted offset. */
    @Nullable
    Head<E> head;

    /** The first entry of the history that it has not been compared with. */
    long nextToCheck;

    /** Whether it has been reported as lagging beyond the history, and has not caught up since. */
    boolean unchecked;

    boolean endReported;

    Voter(String name, S settings, Feed<E> feed, long openedAfterOffset, long nextToCheck) {
        this.name = name;
        this.settings = settings;
        this.feed = feed;
        this.openedAfterOffset = openedAfterOffset;
        this.nextToCheck = nextToCheck;
    }

    /** The element that a source votes with. */
    record Head<E>(String source, long offset, Object equivalence, E element) implements Vote {}
}
