package io.entrybuckets.broker.internal.pulsar.subscription;

import java.util.List;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.service.RedeliveryTracker;

/** Has the redelivery counts of one send. Pulsar asks once for each, in order, later and on the connection's thread. */
final class RedeliveryCounts implements RedeliveryTracker {
    private final int[] counts;
    private int next;

    RedeliveryCounts(int[] counts) {
        this.counts = counts;
    }

    @Override
    public int getRedeliveryCount(long ledgerId, long entryId) {
        return counts[next++];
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
