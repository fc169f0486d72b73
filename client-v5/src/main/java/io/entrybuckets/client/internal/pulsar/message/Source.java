package io.entrybuckets.client.internal.pulsar.message;

import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.schema.SchemaInfo;
import org.apache.pulsar.common.schema.SchemaType;

/**
 * What all messages of one link have in common.
 *
 * @param topic the segment's own
 * @param label what a message's {@code topic()} says: as on stock, the scalable topic only within a namespace
 * @param decodesAlone whether the schema needs nothing but a value's bytes
 */
public record Source<T>(
        Long instance,
        TopicName scalableTopic,
        long segmentId,
        String topic,
        String label,
        Schema<T> schema,
        boolean decodesAlone) {
    public Source(
            Long instance, TopicName scalableTopic, long segmentId, String topic, String label, Schema<T> schema) {
        this(instance, scalableTopic, segmentId, topic, label, schema, decodesAlone(schema));
    }

    private static boolean decodesAlone(Schema<?> schema) {
        if (schema.supportSchemaVersioning()) {
            return false;
        }
        SchemaInfo info = schema.getSchemaInfo();
        return info == null || (info.getType() != SchemaType.KEY_VALUE && info.getType() != SchemaType.EXTERNAL);
    }
}
