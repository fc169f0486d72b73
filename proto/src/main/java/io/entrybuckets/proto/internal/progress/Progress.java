package io.entrybuckets.proto.internal.progress;

import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;

/** How far the application has come in some ranges of one run. */
public record Progress(long run, Ranges ranges, Mark acked, Mark handed) {
    public Offset furthest() {
        return acked.passed().max(handed.passed());
    }
}
