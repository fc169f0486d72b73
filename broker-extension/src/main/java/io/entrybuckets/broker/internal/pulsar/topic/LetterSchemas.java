package io.entrybuckets.broker.internal.pulsar.topic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.hash.Hashing;
import io.entrybuckets.proto.internal.wire.Letters;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.tuple.Pair;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;
import org.apache.pulsar.broker.service.schema.SchemaRegistry.SchemaAndMetadata;
import org.apache.pulsar.broker.service.schema.exceptions.IncompatibleSchemaException;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.SchemaCompatibilityStrategy;
import org.apache.pulsar.common.protocol.schema.SchemaData;
import org.apache.pulsar.common.protocol.schema.SchemaStorage;
import org.apache.pulsar.common.protocol.schema.SchemaVersion;
import org.apache.pulsar.common.schema.SchemaType;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;

/**
 * Lets a dead-letter topic hold the schemas of its letters, though they have nothing to do with each other.
 *
 * <p>One that Pulsar refuses is stored <i>unchecked</i>, and the topic's latest schema is then stored again after it.
 * Pulsar checks other clients against the latest, so they fare as they did before.
 *
 * @param mayAdd whether the topic's policy lets producers add schemas at all
 */
record LetterSchemas(PersistentTopic topic, boolean mayAdd) {
    private static final String UNCHECKED = "unchecked";

    /** Gives a producer's schema its version. Any but a letter's goes straight to {@code stock}. */
    CompletableFuture<SchemaVersion> add(
            @Nullable SchemaData offered, Function<@Nullable SchemaData, CompletableFuture<SchemaVersion>> stock) {
        if (offered == null
                || !isOfLetters(offered)
                || !mayAdd
                || topic.getSubscription(Letters.SUBSCRIPTION) == null) {
            return stock.apply(offered);
        }
        return stored().thenCompose(all -> {
            SchemaData schema = distinct(offered, all);
            // Another letter may be between its two writes, or a broker may have died there.
            CompletableFuture<SchemaVersion> checked = endsUnchecked(all)
                    ? restoreLatest().thenCompose(restored -> stock.apply(schema))
                    : stock.apply(schema);
            return checked.exceptionallyCompose(
                    error -> isRefusal(error) && mayWaive(all) ? addUnchecked(schema) : failedFuture(error));
        });
    }

    /** Where there are unchecked schemas, a consumer may have any that the topic has. */
    CompletableFuture<Void> admit(SchemaData schema, CompletableFuture<Void> stock) {
        return stock.exceptionallyCompose(error -> !isRefusal(error)
                ? stock
                : stored().thenCompose(all -> all.stream().noneMatch(LetterSchemas::isUnchecked)
                        ? stock
                        : pulsar().getSchemaRegistryService()
                                .getSchemaVersionBySchemaData(all, distinct(schema, all))
                                .thenCompose(version -> version == null ? stock : completedFuture(null))));
    }

    /**
     * Any producer can pass its schema off as a letter's, so a schema that somebody else gave the topic is defended,
     * unless every client is an admin anyway. Then too if the strategy looks further back than the latest.
     */
    private boolean mayWaive(List<SchemaAndMetadata> all) {
        SchemaCompatibilityStrategy strategy = topic.getSchemaCompatibilityStrategy();
        return all.stream().allMatch(version -> isOfLetters(version.schema))
                || (!topic.getBrokerService().isAuthorizationEnabled()
                        && (strategy == SchemaCompatibilityStrategy.FULL
                                || strategy == SchemaCompatibilityStrategy.BACKWARD
                                || strategy == SchemaCompatibilityStrategy.FORWARD));
    }

    private CompletableFuture<SchemaVersion> addUnchecked(SchemaData schema) {
        Map<String, String> marked = new HashMap<>(schema.getProps());
        marked.put(Letters.SCHEMA_PROPERTY, UNCHECKED);
        return pulsar().getSchemaRegistryService()
                .putSchemaIfAbsent(
                        id(), copy(schema, schema.getData(), marked), SchemaCompatibilityStrategy.ALWAYS_COMPATIBLE)
                .thenCompose(version -> restoreLatest().thenApply(restored -> version));
    }

    /** If the latest is unchecked, repeats the last that is not. The storage starts over if another write comes first. */
    private CompletableFuture<SchemaVersion> restoreLatest() {
        SchemaStorage storage = pulsar().getSchemaStorage();
        return storage.put(
                id(),
                unparsed -> stored().thenCompose(all -> {
                    SchemaAndMetadata own = all.stream()
                            .filter(version -> !isUnchecked(version))
                            .reduce((older, newer) -> newer)
                            .orElse(null);
                    return own == null || !endsUnchecked(all)
                            ? completedFuture(null)
                            : storage.get(id(), own.version)
                                    .thenApply(raw -> Pair.of(
                                            raw.data,
                                            Hashing.sha256()
                                                    .hashBytes(own.schema.getData())
                                                    .asBytes()));
                }));
    }

    /**
     * Pulsar tells schemas apart by their data, but a key-value schema has its types and its encoding in its properties.
     * One that would be taken for another gets them appended to its data, where no parser looks.
     */
    private static SchemaData distinct(SchemaData schema, List<SchemaAndMetadata> all) {
        boolean mistaken = schema.getType() == SchemaType.KEY_VALUE
                && all.stream()
                        .map(version -> version.schema)
                        .filter(other -> other.getType() == SchemaType.KEY_VALUE
                                && Arrays.equals(other.getData(), schema.getData()))
                        .anyMatch(other -> !typesOf(other).equals(typesOf(schema)));
        return mistaken
                ? copy(
                        schema,
                        ArrayUtils.addAll(schema.getData(), typesOf(schema).getBytes(UTF_8)),
                        schema.getProps())
                : schema;
    }

    private static String typesOf(SchemaData pair) {
        Map<String, String> types = new TreeMap<>(pair.getProps());
        types.keySet().removeIf(name -> !name.endsWith(".type"));
        return types.toString();
    }

    private static SchemaData copy(SchemaData schema, byte[] data, Map<String, String> properties) {
        return SchemaData.builder()
                .type(schema.getType())
                .timestamp(schema.getTimestamp())
                .user(schema.getUser())
                .data(data)
                .props(properties)
                .build();
    }

    private static boolean isOfLetters(SchemaData schema) {
        return schema.getProps() != null && schema.getProps().containsKey(Letters.SCHEMA_PROPERTY);
    }

    private static boolean isUnchecked(SchemaAndMetadata version) {
        return UNCHECKED.equals(version.schema.getProps().get(Letters.SCHEMA_PROPERTY));
    }

    private static boolean endsUnchecked(List<SchemaAndMetadata> all) {
        return !all.isEmpty() && isUnchecked(all.get(all.size() - 1));
    }

    private static boolean isRefusal(Throwable error) {
        return FutureUtil.unwrapCompletionException(error) instanceof IncompatibleSchemaException;
    }

    private CompletableFuture<List<SchemaAndMetadata>> stored() {
        return pulsar().getSchemaRegistryService().trimDeletedSchemaAndGetList(id());
    }

    private String id() {
        return TopicName.get(topic.getName()).getSchemaName();
    }

    private PulsarService pulsar() {
        return topic.getBrokerService().pulsar();
    }
}
