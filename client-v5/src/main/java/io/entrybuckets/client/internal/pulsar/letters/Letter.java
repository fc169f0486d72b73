package io.entrybuckets.client.internal.pulsar.letters;

import io.entrybuckets.client.internal.pulsar.message.Chunking;
import io.entrybuckets.client.internal.pulsar.message.Decryption;
import io.entrybuckets.client.internal.pulsar.message.EntryBatch;
import io.entrybuckets.client.internal.pulsar.message.EntryMessage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;
import org.apache.pulsar.client.api.CompressionType;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.compression.CompressionCodecProvider;
import org.apache.pulsar.common.protocol.Commands;
import org.jspecify.annotations.Nullable;

/**
 * A failed message as it goes to a producer.
 *
 * @param key what chooses its segment or partition
 * @param metadata without what a producer fills in
 */
record Letter(String key, MessageMetadata metadata, ByteBuffer payload, Form form) {
    /**
     * What letters must have in common to share a producer.
     *
     * @param origin the log whose schema they have
     * @param schemaVersion in the origin, or {@link #NO_SCHEMA}
     * @param divisible whether a large one may be cut into chunks
     */
    record Form(
            String origin,
            long schemaVersion,
            CompressionType compression,
            boolean divisible,
            @Nullable LetterCipher cipher) {}

    static final long NO_SCHEMA = -1;

    /** Returns a message's letter, which has the {@code notes} as further properties. It may block. */
    static Letter of(EntryMessage<?> message, Map<String, String> notes, Decryption decryption)
            throws PulsarClientException {
        EntryBatch<?> batch = message.batch;
        String origin = batch.source.topic();
        MessageMetadata original = message.header().getMessageBuilder();
        MessageMetadata metadata = describe(original);
        Map<String, String> properties = new TreeMap<>(message.properties());
        properties.putAll(notes);
        properties.forEach((name, value) -> metadata.addProperty().setKey(name).setValue(value));

        String key = message.key().orElse("");
        ByteBuffer value = ByteBuffer.wrap(batch.bytes(message.index));
        long version = schemaVersion(original);
        CompressionType compression = CompressionCodecProvider.convertFromWireProtocol(original.getCompression());
        if (original.getEncryptionKeysCount() == 0) {
            return new Letter(key, metadata, value, new Form(origin, version, compression, true, null));
        } else if (batch.stillEncrypted) {
            keepAsStored(original, metadata);
            LetterCipher none = new LetterCipher(null, original);
            return new Letter(key, metadata, value, new Form(origin, version, CompressionType.NONE, false, none));
        }
        LetterCipher cipher = new LetterCipher(decryption.dataKey(origin, original), original);
        Form form = new Form(origin, version, compression, !original.hasNumMessagesInBatch(), cipher);
        return original.hasNumMessagesInBatch()
                ? batchOfOne(key, metadata, value, form)
                : new Letter(key, metadata, value, form);
    }

    static long schemaVersion(MessageMetadata entry) {
        return entry.hasSchemaVersion() && entry.getSchemaVersion().length == Long.BYTES
                ? ByteBuffer.wrap(entry.getSchemaVersion()).getLong()
                : NO_SCHEMA;
    }

    /** Returns what the application said of a message, apart from its properties. */
    private static MessageMetadata describe(MessageMetadata original) {
        MessageMetadata metadata = new MessageMetadata();
        if (original.hasPartitionKey()) {
            metadata.setPartitionKey(original.getPartitionKey())
                    .setPartitionKeyB64Encoded(original.isPartitionKeyB64Encoded());
        }
        if (original.hasOrderingKey()) {
            metadata.setOrderingKey(original.getOrderingKey());
        }
        if (original.hasEventTime()) {
            metadata.setEventTime(original.getEventTime());
        }
        if (original.hasSchemaId()) {
            metadata.setSchemaId(original.getSchemaId());
        }
        if (original.isNullValue()) {
            metadata.setNullValue(true);
        }
        if (original.isNullPartitionKey()) {
            metadata.setNullPartitionKey(true);
        }
        return metadata;
    }

    /** The consumer had no key, so the letter is the whole entry, with all that a holder of the key needs to open it. */
    private static void keepAsStored(MessageMetadata original, MessageMetadata metadata) throws PulsarClientException {
        if (Chunking.isChunk(original)) {
            throw new PulsarClientException.CryptoException("The message's chunks were each encrypted by itself, so"
                    + " nobody could read them joined. Give encryptionPolicy(...) its private key");
        }
        metadata.setEncryptionParam(original.getEncryptionParam())
                .setCompression(original.getCompression())
                .setUncompressedSize(original.getUncompressedSize());
        if (original.hasNumMessagesInBatch()) {
            metadata.setNumMessagesInBatch(original.getNumMessagesInBatch());
        }
    }

    /** Only inside a batch are keys and properties encrypted too, as the original's were. */
    private static Letter batchOfOne(String key, MessageMetadata inner, ByteBuffer value, Form form) {
        ByteBuf batch = Unpooled.buffer();
        Commands.serializeSingleMessageInBatchWithPayload(inner, Unpooled.wrappedBuffer(value), batch);
        MessageMetadata outer = new MessageMetadata().setNumMessagesInBatch(1);
        if (inner.hasSchemaId()) {
            outer.setSchemaId(inner.getSchemaId());
        }
        return new Letter(key, outer, batch.nioBuffer(), form);
    }
}
