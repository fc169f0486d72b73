package io.entrybuckets.quorum.internal.merge;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An open source, as the merge sees it. */
public interface Feed<E> {

    /** Takes the next element, if it has come. */
    @Nullable
    E poll();

    /** Whether the source has ended. What it produced before can still be polled. */
    boolean hasEnded();

    /** Whether it has ended, and has nothing left to poll. */
    boolean isExhausted();

    /** Why it ended, unless it completed. */
    Optional<Throwable> failure();

    /** Cancels the source and drops the rest of it, because one of its elements made no sense. */
    void fail(Throwable cause);

    /** Says that the merge has no more use for it. */
    void stop();

    /** Opens feeds. A source that cannot be opened is one that has failed. */
    interface Factory<S, E> {
        Feed<E> open(String name, S settings, long afterOffset);
    }
}
