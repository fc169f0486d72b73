package io.entrybuckets.broker.internal.lanes.log;

/** A dispatcher has two readers, so that a lane that is behind never delays the ones in front. */
public enum ReadKind {
    /** Reads beyond everything read so far, and waits at the end of the log. */
    HEAD,
    /** Reads again what has left the window, for the lanes that are behind, in turn. */
    CATCH_UP
}
