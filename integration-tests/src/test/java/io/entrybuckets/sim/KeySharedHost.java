package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.keyshared.StockConsumers;
import io.entrybuckets.broker.internal.keyshared.StockHost;
import io.entrybuckets.broker.internal.lanes.SegmentDispatcher;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.OpenBatch;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.Slicing;
import java.util.List;
import java.util.stream.IntStream;

/** Runs the real front end for stock consumers. A part's bytes are the indexes of its messages. */
final class KeySharedHost implements StockHost<LogReader.Loan> {
    private record Open(Slicing slicing, List<Message> messages) implements OpenBatch {
        @Override
        public int wholeHash(int index) {
            return messages.get(index).key.fullHash();
        }

        @Override
        public byte[] encode(int[] indexes) {
            byte[] bytes = new byte[indexes.length];
            IntStream.range(0, indexes.length).forEach(n -> bytes[n] = (byte) indexes[n]);
            return bytes;
        }

        @Override
        public long heldBytes() {
            return 1_000;
        }
    }

    final StockConsumers<LogReader.Loan> consumers;
    private final World world;

    KeySharedHost(World world, SegmentDispatcher<LogReader.Loan> lanes) {
        this.world = world;
        consumers = new StockConsumers<>(lanes, this, world.scenario.dispatch().revokeDeadlineMillis(), 100);
    }

    @Override
    public OpenBatch open(LogEntry<LogReader.Loan> batch) {
        List<Message> messages = batch.data().entry().messages();
        char[] hashes = new char[messages.size()];
        for (int i = 0; i < hashes.length; i++) {
            Key key = messages.get(i).key;
            hashes[i] = (char) (key.isKeyless ? Slicing.NO_KEY : key.routedHash());
        }
        return messages.get(0).opaque ? null : new Open(new Slicing(hashes), messages);
    }

    @Override
    public int wholeHashOf(LogEntry<LogReader.Loan> entry) {
        return entry.data().entry().first().key.fullHash();
    }

    @Override
    public long openLimitBytes(long usedBytes) {
        return world.scenario.windowBytes();
    }

    @Override
    public boolean countDamaged(Offset batch) {
        return !world.fails();
    }

    @Override
    public int maxUnacknowledged() {
        return Integer.MAX_VALUE;
    }

    @Override
    public PartId nameOf(PartId part) {
        return part;
    }
}
