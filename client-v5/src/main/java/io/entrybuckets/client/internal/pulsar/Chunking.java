package io.entrybuckets.client.internal.pulsar;

import io.entrybuckets.client.internal.member.Chunk;
import io.entrybuckets.proto.internal.Offset;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.compression.CompressionCodecProvider;

/** Pulsar's format for a chunked message: it is compressed as a whole, and then cut. */
final class Chunking {
    private Chunking() {}

    static boolean isChunk(MessageMetadata entry) {
        return entry.hasNumChunksFromMsg() && entry.getNumChunksFromMsg() > 1;
    }

    static <T> Chunk<Message<T>> chunk(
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
        if (encrypted) {
            return whole.array();
        }
        try {
            ByteBuf plain = CompressionCodecProvider.getCompressionCodec(metadata.getCompression())
                    .decode(Unpooled.wrappedBuffer(whole.array()), metadata.getUncompressedSize());
            try {
                return ByteBufUtil.getBytes(plain);
            } finally {
                plain.release();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
