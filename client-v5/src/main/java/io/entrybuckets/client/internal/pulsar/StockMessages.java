package io.entrybuckets.client.internal.pulsar;

import io.netty.buffer.ByteBuf;
import java.util.Optional;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.impl.BatchMessageIdImpl;
import org.apache.pulsar.client.impl.MessageIdImpl;
import org.apache.pulsar.client.impl.MessageImpl;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.api.proto.SingleMessageMetadata;

/** Makes Pulsar's own messages, to decode with. They belong to no connection, and use no pool. */
final class StockMessages {
    private StockMessages() {}

    static <T> MessageImpl<T> alone(
            String topic, MessageIdImpl id, MessageMetadata entry, ByteBuf value, Schema<T> schema) {
        return MessageImpl.create(topic, id, entry, value, Optional.empty(), null, schema, 0, false, -1);
    }

    static <T> MessageImpl<T> inBatch(
            String topic,
            BatchMessageIdImpl id,
            MessageMetadata entry,
            SingleMessageMetadata single,
            ByteBuf value,
            Schema<T> schema) {
        return MessageImpl.create(topic, id, entry, single, value, Optional.empty(), null, schema, 0, false, -1);
    }
}
