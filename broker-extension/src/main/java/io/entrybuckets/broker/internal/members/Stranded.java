package io.entrybuckets.broker.internal.members;

import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;

/**
 * Lanes that a consumer may go on handing over although its connection is gone. A broker cannot tell a process that was
 * killed from one that has not noticed, so nobody else is sent these before that consumer's lease has ended.
 *
 * @param instance the consumer. Another process may come back under the same stable member id
 */
record Stranded(long instance, Ranges ranges, long untilMillis) {
    static final Stranded NONE = new Stranded(0, Ranges.NONE, Time.NEVER);
}
