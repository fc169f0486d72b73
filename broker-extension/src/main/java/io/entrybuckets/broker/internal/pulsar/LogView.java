package io.entrybuckets.broker.internal.pulsar;

import com.google.common.collect.Range;
import io.entrybuckets.broker.internal.lanes.LagIndex;
import io.entrybuckets.proto.internal.Offset;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.Position;

/** A log as far as it had been written at one moment, so that counts from several offsets agree. */
record LogView(ManagedLedger ledger, Position last) implements LagIndex.Log {
    LogView(ManagedLedger ledger) {
        this(ledger, ledger.getLastConfirmedEntry());
    }

    Offset end() {
        return Offsets.after(last);
    }

    @Override
    public long entriesFrom(Offset offset) {
        Position before = Offsets.lastBefore(offset);
        return before.compareTo(last) < 0 ? ledger.getNumberOfEntries(Range.openClosed(before, last)) : 0;
    }

    @Override
    public long bytesFrom(Offset offset) {
        return ledger.getEstimatedBacklogSize(Offsets.lastBefore(offset));
    }
}
