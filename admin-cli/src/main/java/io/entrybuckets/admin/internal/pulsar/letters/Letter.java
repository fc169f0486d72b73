package io.entrybuckets.admin.internal.pulsar.letters;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.MessageIdAdv;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.impl.MessageImpl;
import org.apache.pulsar.common.api.proto.CompressionType;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.compression.CompressionCodecProvider;
import org.jspecify.annotations.Nullable;

/** One entry of a dead-letter topic, or the chunks of one message. Nothing in it is decrypted or decoded. */
public final class Letter {
    /** The properties that a consumer adds to the original's. Where they do not all fit, it leaves out the last. */
    public enum Note {
        REAL_TOPIC,
        ORIGIN_MESSAGE_ID,
        REAL_SUBSCRIPTION,
        ATTEMPTS,
        ORIGIN_SCHEMA_VERSION,
        ERROR
    }

    final Logs.Log log;

    /** Of every entry, with any chunk that its producer has sent twice. */
    final List<MessageId> ids = new ArrayList<>();

    private final SortedMap<Integer, MessageImpl<byte[]>> chunks = new TreeMap<>();
    private MessageImpl<byte[]> last;

    Letter(Logs.Log log, MessageImpl<byte[]> first) {
        this.log = log;
        last = first;
    }

    void add(MessageImpl<byte[]> entry) {
        MessageMetadata metadata = entry.getMessageBuilder();
        ids.add(entry.getMessageId());
        if (chunks.putIfAbsent(metadata.hasChunkId() ? metadata.getChunkId() : 0, entry) == null) {
            last = entry;
        }
    }

    static int chunksOf(MessageMetadata entry) {
        return entry.hasNumChunksFromMsg() ? Math.max(1, entry.getNumChunksFromMsg()) : 1;
    }

    boolean isWhole() {
        return chunks.size() == chunksOf(metadata());
    }

    MessageMetadata metadata() {
        return last.getMessageBuilder();
    }

    /** Returns {@code SEGMENT:LEDGER:ENTRY}, in the dead-letter topic. */
    public String id() {
        MessageIdAdv id = (MessageIdAdv) last.getMessageId();
        return log.id() + ":" + id.getLedgerId() + ":" + id.getEntryId();
    }

    public @Nullable String note(Note note) {
        return last.getProperties().get(note.name());
    }

    public long publishMillis() {
        return metadata().getPublishTime();
    }

    public boolean isEncrypted() {
        return metadata().getEncryptionKeysCount() > 0;
    }

    /** Only an encrypted letter is one. Its keys are inside, and any on the outside is only that of its first message. */
    public boolean isBatch() {
        return metadata().hasNumMessagesInBatch();
    }

    /** Returns what chooses its partition or segment. A binary key is in Base64. */
    public @Nullable String key() {
        return metadata().hasPartitionKey() && !isBatch() ? metadata().getPartitionKey() : null;
    }

    /** Returns the ordering key as text, or else the key. */
    public @Nullable String orderedBy() {
        return metadata().hasOrderingKey() && !isBatch() ? new String(metadata().getOrderingKey(), UTF_8) : key();
    }

    /** Returns its entries as a producer with this schema sends them, without the notes. */
    List<MessageImpl<byte[]>> copies(Schema<byte[]> schema, String destination) {
        String uuid = UUID.randomUUID().toString();
        List<MessageImpl<byte[]>> copies = new ArrayList<>();
        for (MessageImpl<byte[]> entry : chunks.values()) {
            Map<String, String> properties = new TreeMap<>(entry.getProperties());
            for (Note note : Note.values()) {
                properties.remove(note.name());
            }
            MessageMetadata copy = new MessageMetadata()
                    .copyFrom(entry.getMessageBuilder())
                    .clearProducerName()
                    .clearSequenceId()
                    .clearHighestSequenceId()
                    .clearPublishTime()
                    .clearSchemaVersion()
                    .clearProperties();
            properties.forEach((name, value) -> copy.addProperty().setKey(name).setValue(value));
            if (chunks.size() > 1) {
                copy.setUuid(uuid);
            }
            if (isEncrypted() && copy.getUncompressedSize() == 0) {
                copy.setUncompressedSize(AlreadyEncrypted.EMPTY);
            }
            copies.add(MessageImpl.create(copy, stored(entry), schema, destination));
        }
        return copies;
    }

    /** Pulsar's consumer has decompressed what is neither encrypted nor a chunk. */
    private ByteBuffer stored(MessageImpl<byte[]> entry) {
        CompressionType type = isEncrypted() || chunks.size() > 1
                ? CompressionType.NONE
                : metadata().getCompression();
        ByteBuf packed = CompressionCodecProvider.getCompressionCodec(type).encode(entry.getDataBuffer());
        try {
            return ByteBuffer.wrap(ByteBufUtil.getBytes(packed));
        } finally {
            packed.release();
        }
    }
}
