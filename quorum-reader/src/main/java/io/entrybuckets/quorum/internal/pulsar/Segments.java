package io.entrybuckets.quorum.internal.pulsar;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Map;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.impl.v5.MessageIdV5;

/** Which parts of a topic a consumer can acknowledge each on their own. */
enum Segments {
    /** Pulsar's own consumer. Its ids hold a position for every segment, and it takes one that holds just one. */
    APART {
        @Override
        long holding(MessageId id) {
            try {
                return (long) SEGMENT_ID.invokeExact((MessageIdV5) id);
            } catch (Throwable getterThrowsNothing) {
                throw new IllegalStateException(getterThrowsNothing);
            }
        }

        @Override
        MessageId acknowledging(MessageId id) {
            var place = placeOf(id);
            return new MessageIdV5(place, holding(id), Map.of(holding(id), place));
        }
    },

    /** Any other consumer. All that the API promises is that an id acknowledges whatever was received before it. */
    TOGETHER {
        @Override
        long holding(MessageId id) {
            return 0;
        }

        @Override
        MessageId acknowledging(MessageId id) {
            return id;
        }
    };

    private static final MethodHandle SEGMENT_ID = getter("segmentId", long.class);
    private static final MethodHandle PLACE = getter("v4MessageId", org.apache.pulsar.client.api.MessageId.class);

    /** Fails if this Pulsar client's ids cannot be taken apart. */
    static void checkSupported() {
        requireNonNull(PLACE);
    }

    static Segments of(StreamConsumer<?> consumer) {
        return consumer.getClass().getPackageName().equals(MessageIdV5.class.getPackageName()) ? APART : TOGETHER;
    }

    /** Where in its segment a message of Pulsar's own consumer is. */
    static org.apache.pulsar.client.api.MessageId placeOf(MessageId id) {
        try {
            return (org.apache.pulsar.client.api.MessageId) PLACE.invokeExact((MessageIdV5) id);
        } catch (Throwable getterThrowsNothing) {
            throw new IllegalStateException(getterThrowsNothing);
        }
    }

    /** The part that holds a message. */
    abstract long holding(MessageId id);

    /** The id that acknowledges that part up to a message, and no other part. */
    abstract MessageId acknowledging(MessageId id);

    private static MethodHandle getter(String name, Class<?> type) {
        try {
            return MethodHandles.privateLookupIn(MessageIdV5.class, MethodHandles.lookup())
                    .findVirtual(MessageIdV5.class, name, MethodType.methodType(type));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("MessageIdV5 has no " + name + "(): use the unshaded pulsar-client-v5 5.0", e);
        }
    }
}
