package io.entrybuckets.client.internal.pulsar.message;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.schema.KeyValueSchema;
import org.apache.pulsar.client.api.schema.SchemaInfoProvider;
import org.apache.pulsar.client.api.v5.schema.Field;
import org.apache.pulsar.client.api.v5.schema.GenericRecord;
import org.apache.pulsar.client.api.v5.schema.KeyValue;
import org.apache.pulsar.client.api.v5.schema.SchemaType;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.client.impl.schema.AutoConsumeSchema;
import org.jspecify.annotations.Nullable;

/** The two steps around a schema that Pulsar's client takes for its own consumers and does not offer to others. */
public final class Schemas {
    private Schemas() {}

    /** Gives a versioned schema its way to the topic's schema registry. */
    public static <T> CompletableFuture<Schema<T>> prepare(PulsarClientImpl client, Schema<T> schema, String topic) {
        if (!schema.supportSchemaVersioning()) {
            return CompletableFuture.completedFuture(schema);
        }
        SchemaInfoProvider registry = client.getSchemaProviderLoadingCache().getUnchecked(topic);
        Schema<T> own = schema.clone();
        CompletableFuture<Void> configured = CompletableFuture.completedFuture(null);
        if (own.requireFetchingSchemaInfo()) {
            configured = registry.getLatestSchema().thenAccept(latest -> {
                if (latest == null && !(own instanceof AutoConsumeSchema || own instanceof KeyValueSchema)) {
                    throw new CompletionException(new PulsarClientException.IncompatibleSchemaException(
                            topic + " has no schema, and this consumer's needs one"));
                }
                own.configureSchemaInfo(topic, "topic", latest);
            });
        }
        return configured.thenApply(done -> {
            own.setSchemaInfoProvider(registry);
            return own;
        });
    }

    /** Returns a decoded value in the v5 API's types: only generic records differ. */
    @SuppressWarnings("unchecked")
    static <T> @Nullable T toV5(@Nullable T value) {
        return value instanceof org.apache.pulsar.client.api.schema.GenericRecord record
                ? (T) new Generic(record)
                : value;
    }

    private record Generic(org.apache.pulsar.client.api.schema.GenericRecord v4) implements GenericRecord {
        @Override
        public SchemaType schemaType() {
            return Stream.of(SchemaType.values())
                    .filter(type -> type.name().equals(String.valueOf(v4.getSchemaType())))
                    .findAny()
                    .orElse(SchemaType.NONE);
        }

        @Override
        public @Nullable Object nativeObject() {
            return nested(v4.getNativeObject());
        }

        @Override
        public List<Field> fields() {
            return v4.getFields().stream()
                    .map(field -> new Field(field.getName(), field.getIndex()))
                    .toList();
        }

        @Override
        public @Nullable Object field(String name) {
            return nested(v4.getField(name));
        }

        private static @Nullable Object nested(@Nullable Object value) {
            return value instanceof org.apache.pulsar.common.schema.KeyValue<?, ?> pair
                    ? new KeyValue<>(nested(pair.getKey()), nested(pair.getValue()))
                    : toV5(value);
        }
    }
}
