package io.entrybuckets.client.internal.pulsar;

import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.common.schema.SchemaInfo;
import org.apache.pulsar.common.schema.SchemaType;

/**
 * What all messages of one link have in common.
 *
 * @param decodesAlone whether the schema needs nothing but a value's bytes
 */
record Source<T>(long memberId, long segmentId, String topic, Schema<T> schema, boolean decodesAlone) {
    Source(long memberId, long segmentId, String topic, Schema<T> schema) {
        this(memberId, segmentId, topic, schema, decodesAlone(schema));
    }

    private static boolean decodesAlone(Schema<?> schema) {
        if (schema.supportSchemaVersioning()) {
            return false;
        }
        SchemaInfo info = schema.getSchemaInfo();
        return info == null || (info.getType() != SchemaType.KEY_VALUE && info.getType() != SchemaType.EXTERNAL);
    }
}
