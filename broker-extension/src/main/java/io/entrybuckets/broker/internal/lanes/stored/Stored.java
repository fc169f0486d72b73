package io.entrybuckets.broker.internal.lanes.stored;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a dispatcher starts from.
 *
 * @param floor the point after the cursor's mark-delete position
 * @param watermarks null if there are none: the subscription is new, or was moved by a seek or by stock consumers
 * @param wallClockMillis seeds run ids, so that they also rise when the cursor was deleted and made again
 */
public record Stored(Offset floor, @Nullable Watermarks watermarks, StoredOwners owners, long wallClockMillis) {
    /** Returns the watermarks, unless they reach beyond the log: they are then another log's. */
    public @Nullable Watermarks watermarksWithin(Offset logEnd) {
        return watermarks != null && watermarks.isWithin(logEnd) ? watermarks : null;
    }

    /** Returns the keys that are not where their lanes are, with what is left of their waits. */
    public List<KeyProgress> keysWithin(Offset logEnd) {
        Watermarks usable = watermarksWithin(logEnd);
        return usable == null
                ? List.of()
                : usable.keys().at(wallClockMillis).stream()
                        .map(key -> key.cutAt(floor))
                        .toList();
    }
}
