package io.entrybuckets.broker.internal.lanes.log;

import io.entrybuckets.proto.internal.Offset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The log and the cursor, entry by entry. No method may call back into the dispatcher before it returns. */
public interface SingleEntries {
    /** Some entries in order, and the point up to which they are all. */
    record Stretch(List<Offset> entries, Offset to) {}

    /** Starts to read some entries, to be answered by {@code onFetched} or {@code onFetchFailed}. */
    void fetch(List<Offset> entries);

    /** Returns at most so many of the entries between two points that the cursor has not deleted. It may stop early. */
    Stretch undeleted(Offset from, Offset to, int max);

    boolean isDeleted(Offset entry);

    /** Whether the cursor has deleted some messages of an entry, and not all. It costs less than {@link #known}. */
    boolean isPartlyDeleted(Offset entry);

    /** Returns null if Pulsar knows nothing of any message in an entry of this size. */
    @Nullable
    Known known(Offset entry, int size);

    /** Has the cursor delete entries. The next write of the watermarks stores that. */
    void delete(List<Offset> entries);
}
