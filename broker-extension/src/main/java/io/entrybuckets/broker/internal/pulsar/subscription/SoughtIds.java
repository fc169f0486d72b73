package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.Slices;
import java.util.List;
import java.util.stream.Stream;

/**
 * The ids that consumers have sought last. A client drops messages that come under the id that it has sought, and never
 * acknowledges them. So such a part goes by its other id. For any thread.
 */
final class SoughtIds {
    /** A client remembers only its last seek, and a partition serves so many clients. */
    private static final int MAX_IDS = Slices.COUNT;

    /** The newest is first. */
    private volatile List<PartId> sought = List.of();

    synchronized void add(PartId id) {
        sought = Stream.concat(Stream.of(id), sought.stream()).limit(MAX_IDS).toList();
    }

    PartId nameOf(PartId part) {
        for (PartId id : sought) {
            if (id.entry() == part.entry() && id.ledger() == part.ledger() && id.part() == part.part()) {
                return new PartId(id.ledger(), id.entry(), id.part(), !id.renamed());
            }
        }
        return part;
    }
}
