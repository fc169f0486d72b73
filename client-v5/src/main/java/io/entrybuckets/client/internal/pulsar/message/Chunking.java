package io.entrybuckets.client.internal.pulsar.message;

import io.entrybuckets.client.internal.member.Chunk;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.entry.Costs;
import io.entrybuckets.proto.internal.entry.Payloads;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.common.api.proto.MessageMetadata;

/** Pulsar's format for a chunked message: it is compressed as a whole, then cut, and each chunk is encrypted. */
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
                // Only its own metadata opens an encrypted chunk, so that rides along, beyond the buffer's limit.
                ByteBuffer.wrap(
                        encrypted ? ArrayUtils.addAll(payload, metadata.toByteArray()) : payload, 0, payload.length),
                Costs.surcharge(entry),
                (first, pieces) -> join(source, start, first, metadata, pieces));
    }

    private static <T> EntryBatch<T> join(
            Source<T> source, Offset start, Offset first, MessageMetadata last, List<ByteBuffer> pieces) {
        ByteBuffer whole = ByteBuffer.allocate(
                pieces.stream().mapToInt(ByteBuffer::remaining).sum());
        List<RawEntry> encrypted = new ArrayList<>();
        for (ByteBuffer piece : pieces) {
            if (piece.limit() < piece.capacity()) {
                ByteBuf beyond =
                        Unpooled.wrappedBuffer(piece.duplicate().clear().position(piece.limit()));
                MessageMetadata own = new MessageMetadata();
                own.parseFrom(beyond, beyond.readableBytes());
                encrypted.add(new RawEntry(own, whole.slice(whole.position(), piece.remaining())));
            }
            whole.put(piece);
        }
        if (encrypted.isEmpty()) {
            return new EntryBatch<>(source, start, first, last, Payloads.uncompress(last, whole.array()), false);
        } else if (encrypted.size() < pieces.size()) {
            throw new IllegalArgumentException("there was a private key for only some of its chunks");
        }
        return new EntryBatch<>(source, start, first, last, whole.array(), true, encrypted);
    }
}
