package io.entrybuckets.broker.internal.pulsar.log;

import com.google.common.collect.Range;
import io.entrybuckets.broker.internal.status.LagIndex;
import io.entrybuckets.proto.internal.Offset;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.PositionFactory;

/** A log as far as it had been written at one moment, so that counts from several offsets agree. */
public record LogView(ManagedLedger ledger, Position last) implements LagIndex.Log {
    public LogView(ManagedLedger ledger) {
        this(ledger, ledger.getLastConfirmedEntry());
    }

    public Offset end() {
        return Offsets.after(last);
    }

    @Override
    public long entriesFrom(Offset offset) {
        Position before = Offsets.lastBefore(offset);
        return before.compareTo(last) < 0 ? ledger.getNumberOfEntries(Range.openClosed(before, last)) : 0;
    }

    /** Pulsar is exact only at a ledger's ends. Between them it is off by up to a byte for each entry before. */
    @Override
    public long bytesFrom(Offset offset) {
        long id = offset.ledger();
        long laterBytes = ledger.getEstimatedBacklogSize(PositionFactory.create(id, Long.MAX_VALUE - 1));
        long ownBytes = ledger.getEstimatedBacklogSize(PositionFactory.create(id, -1)) - laterBytes;
        long laterEntries = entriesFrom(Offset.before(id + 1, 0));
        long ownEntries = entriesFrom(Offset.before(id, 0)) - laterEntries;
        return laterBytes
                + Math.round((double) ownBytes * (entriesFrom(offset) - laterEntries) / Math.max(1, ownEntries));
    }
}
