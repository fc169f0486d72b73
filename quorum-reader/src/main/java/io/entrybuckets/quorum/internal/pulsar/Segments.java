package io.entrybuckets.quorum.internal.pulsar;

import static io.entrybuckets.quorum.internal.pulsar.Reflection.method;
import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.Map;
import org.apache.commons.lang3.function.Failable;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.impl.v5.MessageIdV5;

/** Which parts of a topic a consumer can acknowledge each on their own. */
enum Segments {
    /** Pulsar's own consumer. Its ids hold a position for every segment, and it takes one that holds just one. */
    APART {
        @Override
        long holding(MessageId id) {
            return (long) Failable.get(() -> SEGMENT_ID.invoke(id));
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

    private static final Method SEGMENT_ID = method("MessageIdV5", "segmentId");
    private static final Method PLACE = method("MessageIdV5", "v4MessageId");

    /** Fails if this Pulsar client's ids cannot be taken apart. */
    static void checkSupported() {
        requireNonNull(PLACE);
    }

    static Segments of(StreamConsumer<?> consumer) {
        return consumer.getClass().getPackageName().equals(MessageIdV5.class.getPackageName()) ? APART : TOGETHER;
    }

    /** Where in its segment a message of Pulsar's own consumer is. */
    static org.apache.pulsar.client.api.MessageId placeOf(MessageId id) {
        return (org.apache.pulsar.client.api.MessageId) Failable.get(() -> PLACE.invoke(id));
    }

    /** The part that holds a message. */
    abstract long holding(MessageId id);

    /** The id that acknowledges that part up to a message, and no other part. */
    abstract MessageId acknowledging(MessageId id);
}
