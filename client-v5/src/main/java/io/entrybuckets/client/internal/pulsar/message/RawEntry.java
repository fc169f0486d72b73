package io.entrybuckets.client.internal.pulsar.message;

import java.nio.ByteBuffer;
import org.apache.pulsar.common.api.proto.MessageMetadata;

/** An entry as a log holds it: compressed and encrypted, if its metadata says so. */
public record RawEntry(MessageMetadata metadata, ByteBuffer payload) {
    public int sizeBytes() {
        return metadata.getSerializedSize() + payload.remaining();
    }
}
