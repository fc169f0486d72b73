package io.entrybuckets.client.internal.pulsar.message;

import io.entrybuckets.client.internal.member.Chunk;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.entry.CopiedEntry;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.common.api.proto.MessageMetadata;

/** Pulsar's format for a chunked message: it is compressed as a whole, and then cut. */
public final class Chunking {
    private Chunking() {}

    public static boolean isChunk(MessageMetadata entry) {
        return entry.hasNumChunksFromMsg() && entry.getNumChunksFromMsg() > 1;
    }

    public static <T> Chunk<Message<T>> chunk(
            Source<T> source, Offset start, MessageMetadata entry, byte[] payload, boolean encrypted) {
        MessageMetadata metadata = new MessageMetadata().copyFrom(entry);
        return new Chunk<>(
                EntryBatch.empty(start, entry),
                entry.getUuid(),
                entry.getChunkId(),
                entry.getNumChunksFromMsg(),
                ByteBuffer.wrap(payload),
                (first, pieces) ->
                        new EntryBatch<>(source, start, first, metadata, join(metadata, pieces, encrypted), encrypted));
    }

    private static byte[] join(MessageMetadata metadata, List<ByteBuffer> pieces, boolean encrypted) {
        ByteBuffer whole = ByteBuffer.allocate(
                pieces.stream().mapToInt(ByteBuffer::remaining).sum());
        pieces.forEach(whole::put);
        return encrypted ? whole.array() : CopiedEntry.uncompress(metadata, whole.array());
    }
}
