package io.entrybuckets.client.internal.member.channel;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.wire.Omission;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/** The omissions whose entries have yet to come. Those follow in the same send, so there are never more than one send has. */
public final class Omissions {
    /** Never changed. */
    public static final BitSet NONE = new BitSet(0);

    private final Map<Offset, BitSet> byEntry = new HashMap<>();

    public void add(Omission omission) {
        byEntry.put(omission.entry(), omission.indexes());
    }

    public BitSet take(Offset entry) {
        BitSet indexes = byEntry.isEmpty() ? null : byEntry.remove(entry);
        return indexes == null ? NONE : indexes;
    }

    public void clear() {
        byEntry.clear();
    }
}
