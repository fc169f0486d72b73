package io.entrybuckets.proto.internal.progress;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;

/** How far the application has come in some ranges of one run. */
public record Progress(long run, Ranges ranges, Offset acked, Offset handed) {
    public Offset furthest() {
        return acked.max(handed);
    }
}
