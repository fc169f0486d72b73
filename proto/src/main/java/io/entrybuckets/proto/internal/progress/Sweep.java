package io.entrybuckets.proto.internal.progress;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;

/**
 * A consumer's request to read again what its keys that are behind have missed. The dispatcher sends a part of it, and
 * says how far that went.
 *
 * @param number tells a new request from one that is repeated
 */
public record Sweep(int number, Ranges ranges, Offset from, Offset to) {
    /** The run id of a sweep's entries. No run has it. */
    public static final long RUN = 0;
}
