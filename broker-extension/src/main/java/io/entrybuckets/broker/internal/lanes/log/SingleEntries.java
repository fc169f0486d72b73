package io.entrybuckets.broker.internal.lanes.log;

import io.entrybuckets.proto.internal.Offset;
import java.util.List;

/** The log and the cursor, entry by entry. No method may call back into the dispatcher before it returns. */
public interface SingleEntries extends CursorAcks {
    /** Some entries in order, and the point up to which they are all. */
    record Stretch(List<Offset> entries, Offset to) {}

    /** Starts to read some entries, to be answered by {@code onFetched} or {@code onFetchFailed}. */
    void fetch(List<Offset> entries);

    /** Returns at most so many of the entries between two points that the cursor has not deleted. It may stop early. */
    Stretch undeleted(Offset from, Offset to, int max);

    boolean isDeleted(Offset entry);

    /** Has the cursor delete entries. The next write of the watermarks stores that. */
    void delete(List<Offset> entries);
}
