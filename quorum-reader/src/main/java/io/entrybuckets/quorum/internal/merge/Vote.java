package io.entrybuckets.quorum.internal.merge;

/** A source's word on what is at an offset. */
public interface Vote {
    String source();

    /** Votes agree if these are equal. */
    Object equivalence();
}
