package io.entrybuckets.client.internal.pulsar.reader;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.reads.MessageAddress;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.pulsar.client.api.MessageIdAdv;
import org.apache.pulsar.client.api.v5.MessageId;

/** Takes Pulsar's message ids apart. Each method throws an {@link IllegalArgumentException} for one that names no message. */
public final class Addresses {
    private Addresses() {}

    /** The id has no public getters, but its bytes, which applications store, start with the segment and a classic id. */
    public static MessageAddress of(MessageId id) {
        ByteBuffer bytes = ByteBuffer.wrap(id.toByteArray());
        long segment = bytes.getLong();
        byte[] classic = new byte[bytes.getInt()];
        bytes.get(classic);
        try {
            if (segment < 0) {
                throw namesNoMessage(id);
            }
            return new MessageAddress(
                    segment,
                    of(org.apache.pulsar.client.api.MessageId.fromByteArray(classic))
                            .place());
        } catch (IOException e) {
            throw new IllegalArgumentException(id + " is not an id of Pulsar's v5 client", e);
        }
    }

    public static MessageAddress of(org.apache.pulsar.client.api.MessageId id) {
        // The id of a write that was dropped as a duplicate equals the constant for the earliest, but is not it.
        if (!(id instanceof MessageIdAdv stored) || stored.getLedgerId() == Long.MAX_VALUE || isEarliest(id)) {
            throw namesNoMessage(id);
        }
        return new MessageAddress(
                Math.max(0, stored.getPartitionIndex()),
                stored.getLedgerId() < 0 || stored.getEntryId() < 0
                        ? null
                        : new Offset(stored.getLedgerId(), stored.getEntryId(), Math.max(0, stored.getBatchIndex())));
    }

    @SuppressWarnings("ReferenceEquality")
    private static boolean isEarliest(org.apache.pulsar.client.api.MessageId id) {
        return id == org.apache.pulsar.client.api.MessageId.earliest;
    }

    private static IllegalArgumentException namesNoMessage(Object id) {
        return new IllegalArgumentException(id + " names no message. Pass an id that a producer or a message gave");
    }
}
