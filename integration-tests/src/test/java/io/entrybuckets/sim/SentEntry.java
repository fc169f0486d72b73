package io.entrybuckets.sim;

import io.entrybuckets.client.internal.member.Batch;
import io.entrybuckets.client.internal.member.Chunk;
import io.entrybuckets.client.internal.member.Delivery;
import io.entrybuckets.client.internal.member.Empty;
import io.entrybuckets.client.internal.member.Handed;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/**
 * An entry on its way to a member, from a dispatcher of some era.
 *
 * @param sentAs how many entries all dispatchers had sent before it
 */
record SentEntry(Entry entry, int era, int sentAs) implements Batch<SentEntry.Received> {
    /** A message as the application gets it. */
    record Received(Message message, Delivery<Received> delivery, int failures, int era, int sentAs, SentEntry batch) {
        Handed<Received> handed() {
            return new Handed<>(this, batch, message.place.index(), delivery);
        }
    }

    /** Returns the entry as a chunk. Its bytes are its index, so that joining shows whether all came, in order. */
    Chunk<Received> asChunk() {
        Entry.Part part = entry.chunk();
        return new Chunk<>(
                new Empty<>(start(), stamp(), 1, cost()),
                part.whole().offset.toString(),
                part.index(),
                part.count(),
                ByteBuffer.wrap(new byte[] {(byte) part.index()}),
                0,
                this::join);
    }

    private SentEntry join(Offset first, List<ByteBuffer> pieces) {
        List<Integer> indexes = pieces.stream().map(piece -> (int) piece.get(0)).toList();
        if (!first.equals(firstChunk())
                || !indexes.equals(
                        IntStream.range(0, entry.chunk().count()).boxed().toList())) {
            throw new Violation(
                    Violation.Promise.NO_LOSS, entry.chunk().whole() + " is joined from " + indexes + " at " + first);
        }
        return this;
    }

    /** A chunked message is handed over in the place of its last chunk. */
    private List<Message> messages() {
        return entry.chunk() == null ? entry.messages() : List.of(entry.chunk().whole());
    }

    @Override
    public Offset start() {
        return entry.start();
    }

    @Override
    public Offset firstChunk() {
        return entry.chunk() == null ? null : entry.chunk().whole().offset;
    }

    @Override
    public HashRange stamp() {
        return entry.stamp();
    }

    @Override
    public int outerHash() {
        return entry.first().key.routedHash();
    }

    @Override
    public int size() {
        return messages().size();
    }

    @Override
    public long cost() {
        return entry.cost();
    }

    @Override
    public int hash(int index) {
        return messages().get(index).key.fullHash();
    }

    @Override
    public Received message(int index, Delivery<Received> delivery, int failures) {
        return new Received(messages().get(index), delivery, failures, era, sentAs, this);
    }
}
