package io.entrybuckets.broker.internal.pulsar.log;

import io.entrybuckets.proto.internal.Offset;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.PositionFactory;

/** Converts between Pulsar's positions, which name entries, and our offsets, which lie between them. */
public final class Offsets {
    private Offsets() {}

    public static Offset before(Position position) {
        return Offset.before(position.getLedgerId(), Math.max(0, position.getEntryId()));
    }

    public static Offset after(Position position) {
        return Offset.after(position.getLedgerId(), position.getEntryId());
    }

    /** Returns the position before an offset's entry. At a ledger's start that is entry -1, which Pulsar accepts. */
    public static Position lastBefore(Offset offset) {
        return PositionFactory.create(offset.ledger(), offset.entry() - 1);
    }

    public static Position entryOf(Offset offset) {
        return PositionFactory.create(offset.ledger(), offset.entry());
    }

    /** Returns the offset's entry or, if the log has none there, the next place where it has or will have one. */
    public static Position firstFrom(ManagedLedger ledger, Offset offset) {
        return ledger.getNextValidPosition(lastBefore(offset));
    }
}
