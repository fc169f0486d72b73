package io.entrybuckets.proto.internal.entry;

import io.entrybuckets.proto.internal.wire.SegmentReport;
import org.apache.pulsar.common.api.proto.MessageMetadata;

/** The credit that an entry uses up at a member. Both sides work it out from its metadata. */
public final class Costs {
    private Costs() {}

    /** A chunk bears the size of its whole message, and costs its share. */
    public static long of(MessageMetadata entry) {
        int chunks = entry.hasNumChunksFromMsg() ? Math.max(1, entry.getNumChunksFromMsg()) : 1;
        return of(entry, entry.getUncompressedSize() / chunks);
    }

    /** Returns what is added if either side is of the first release, for which a chunk costs its whole message. */
    public static long surcharge(MessageMetadata entry) {
        return of(entry, entry.getUncompressedSize()) - of(entry);
    }

    private static long of(MessageMetadata entry, int bytes) {
        return SegmentReport.cost(bytes, Math.max(1, entry.getNumMessagesInBatch()));
    }
}
