package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.proto.internal.Offset;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.PositionFactory;

/** Converts between Pulsar's positions, which name entries, and our offsets, which lie between them. */
final class Offsets {
    private Offsets() {}

    static Offset before(Position position) {
        return Offset.before(position.getLedgerId(), Math.max(0, position.getEntryId()));
    }

    static Offset after(Position position) {
        return Offset.after(position.getLedgerId(), position.getEntryId());
    }

    /** Returns the position before an offset's entry. At a ledger's start that is entry -1, which Pulsar accepts. */
    static Position lastBefore(Offset offset) {
        return PositionFactory.create(offset.ledger(), offset.entry() - 1);
    }
}
