package io.entrybuckets.broker.internal.keyshared;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.proto.internal.PartId;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * A part on its way to a stock consumer.
 *
 * @param bytes the part as an entry of its own, or null if the stored entry goes as it is
 * @param open the messages that the client should show, or null for all
 */
@SuppressWarnings("ArrayRecordComponent")
public record Parcel<E>(
        LogEntry<E> entry,
        PartId id,
        byte @Nullable [] bytes,
        int messages,
        @Nullable BitSet open,
        int redeliveries) {}
