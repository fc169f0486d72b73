package io.entrybuckets.client.internal.pulsar.message;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.entry.StoredMessage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.lang.reflect.Constructor;
import org.apache.commons.lang3.function.Failable;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.impl.MessageImpl;

/** Makes one of Pulsar's own v5 messages of what a read has found. Its value is decoded when it is asked for. */
public final class FoundMessage {
    private static final Constructor<?> STOCK = Failable.get(() -> {
        Constructor<?> hidden = Class.forName("org.apache.pulsar.client.impl.v5.MessageV5")
                .getDeclaredConstructor(org.apache.pulsar.client.api.Message.class, long.class);
        hidden.setAccessible(true);
        return hidden;
    });

    private FoundMessage() {}

    /** Fails with a {@link LinkageError} if this Pulsar client makes its messages in another way. */
    public static void checkSupported() {
        requireNonNull(STOCK);
    }

    @SuppressWarnings("unchecked") // It wraps a message of that schema.
    public static <T> Message<T> of(long segmentId, String log, Schema<T> schema, StoredMessage stored) {
        ByteBuf value = Unpooled.wrappedBuffer(stored.value());
        MessageImpl<T> classic =
                EntryBatch.toStock(log, stored.place(), stored.metadata(), stored.single(), value, schema);
        return (Message<T>) Failable.get(() -> STOCK.newInstance(classic, segmentId));
    }
}
