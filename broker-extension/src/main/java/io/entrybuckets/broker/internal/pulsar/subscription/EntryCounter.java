package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.proto.internal.wire.SegmentNotice;
import java.util.List;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.service.RedeliveryTracker;

/** Numbers the entries of one send. Pulsar asks once for each, in order, later and on the connection's thread. */
final class EntryCounter implements RedeliveryTracker {
    private int next;

    EntryCounter(int first) {
        next = first;
    }

    @Override
    public int getRedeliveryCount(long ledgerId, long entryId) {
        int count = next;
        next = SegmentNotice.nextCount(count);
        return count;
    }

    @Override
    public int incrementAndGetRedeliveryCount(Position position) {
        return 0;
    }

    @Override
    public void remove(Position position) {}

    @Override
    public void removeBatch(List<Position> positions) {}

    @Override
    public void clear() {}
}
