package io.entrybuckets.broker.internal.lanes.log;

import io.entrybuckets.proto.internal.Offset;
import org.jspecify.annotations.Nullable;

/** The acknowledgements of single messages that Pulsar itself keeps. */
public interface CursorAcks {
    /** Whether the cursor has deleted some messages of an entry, and not all. It costs less than {@link #known}. */
    boolean isPartlyDeleted(Offset entry);

    /** Returns null if Pulsar knows nothing of any message in an entry of this size. */
    @Nullable
    Known known(Offset entry, int size);
}
