package io.entrybuckets.broker.internal.pulsar.catalog;

import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.reads.Loss;
import io.entrybuckets.proto.internal.wire.Identity;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.lang3.function.Failable;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.partition.PartitionedTopicMetadata;
import org.apache.pulsar.common.util.FutureUtil;
import org.apache.pulsar.common.util.ObjectMapperFactory;
import org.apache.pulsar.metadata.api.GetResult;
import org.apache.pulsar.metadata.api.MetadataStoreException;

/**
 * Knows which partitions a topic has, and whether Pulsar may have deleted an earlier log of one. For any thread.
 *
 * <p>Pulsar does not keep the time at which a partition was added, so a property of the topic does. The first load of
 * an added partition stores the time of the topic's last change, and a log cannot be written before a load. The
 * partitions that the topic has when the property is first stored count as made with the topic.
 */
public final class PartitionBirths {
    /** Each count of partitions, and by when the topic had it: {@code 2:MILLIS,4:MILLIS}. */
    private static final String PROPERTY = Identity.PREFIX + "partitions-since.v1";

    private static final Pattern BIRTH = Pattern.compile("(\\d{1,9}):(\\d{1,18})");

    /** Pulsar makes the logs right after it has stored the count. One that is later is never taken for the first. */
    private static final int MAKING_MILLIS = 5_000;

    private static final int MAX_CONFLICTS = 5;

    private final PulsarService pulsar;
    private final PartitionDeletions deletions;
    private final TopicName topic;
    private final String path;

    public PartitionBirths(PulsarService pulsar, MetadataChanges changes, TopicName topic) {
        this.pulsar = pulsar;
        deletions = changes.deletions();
        this.topic = topic;
        path = ClassicCatalog.partitionsPath(topic);
    }

    /** If so, every new log must ask {@link #lossBefore}, also while the topic is disabled. */
    public CompletableFuture<Boolean> areKept() {
        return pulsar.getPulsarResources()
                .getNamespaceResources()
                .getPartitionedTopicResources()
                .getPartitionedTopicMetadataAsync(topic, false)
                .thenApply(stored -> stored.map(metadata -> metadata.properties)
                        .filter(properties -> properties.containsKey(PROPERTY))
                        .isPresent());
    }

    /** Reads the number of partitions past the caches. The caller has just synced with the local store. */
    public CompletableFuture<Integer> count() {
        var store = pulsar.getConfigurationMetadataStore();
        return (store.equals(pulsar.getLocalMetadataStore())
                        ? CompletableFuture.completedFuture(null)
                        : store.sync(path))
                .thenCompose(synced -> store.get(path))
                .thenApply(
                        node -> node.map(found -> metadataIn(found).partitions).orElse(0));
    }

    /**
     * Gives what may have gone with an earlier log of a partition than the one that has this ledger.
     *
     * @param byLoad whether the log was made by loading it, and not beforehand
     */
    public CompletableFuture<Loss> lossBefore(int partition, long ledger, long madeMillis, boolean byLoad) {
        return update(MAX_CONFLICTS).thenApply(births -> {
            long sinceMillis = firstLogSince(births, partition, madeMillis, byLoad);
            if (sinceMillis == Time.NEVER || deletions.has(topic, partition)) {
                return Loss.before(ledger);
            }
            // Nothing that Pulsar stores tells a log that was made again at once from one that was slow to be made.
            return deletions.hasAllSince(sinceMillis) ? Loss.NONE : new Loss(ledger, madeMillis);
        });
    }

    /** Returns the earliest time at which a partition can have had a log, or {@link Time#NEVER} if this one is too late to be its first. */
    static long firstLogSince(NavigableMap<Integer, Long> births, int partition, long madeMillis, boolean byLoad) {
        Map.Entry<Integer, Long> birth = births.higherEntry(partition);
        Map.Entry<Integer, Long> before = births.floorEntry(partition);
        if (birth == null || madeMillis >= birth.getValue() + MAKING_MILLIS) {
            return Time.NEVER;
        }
        // Adding partitions makes their logs. Failing that sign, the stored time is that of some later change.
        boolean wasAddedThen = !byLoad && madeMillis > birth.getValue() - MAKING_MILLIS;
        return before == null || wasAddedThen ? birth.getValue() : before.getValue();
    }

    private CompletableFuture<NavigableMap<Integer, Long>> update(int conflictsLeft) {
        var store = pulsar.getConfigurationMetadataStore();
        return store.sync(path)
                .thenCompose(synced -> store.get(path))
                .thenCompose(node ->
                        node.map(this::update).orElseGet(() -> CompletableFuture.completedFuture(new TreeMap<>())))
                .exceptionallyCompose(failure -> conflictsLeft > 0
                                && FutureUtil.unwrapCompletionException(failure)
                                        instanceof MetadataStoreException.BadVersionException
                        ? update(conflictsLeft - 1)
                        : CompletableFuture.failedFuture(failure));
    }

    private CompletableFuture<NavigableMap<Integer, Long>> update(GetResult node) {
        PartitionedTopicMetadata metadata = metadataIn(node);
        metadata.properties = new HashMap<>(Objects.requireNonNullElse(metadata.properties, Map.of()));
        NavigableMap<Integer, Long> births = parse(metadata.properties.getOrDefault(PROPERTY, ""));
        if (metadata.deleted || births.ceilingKey(metadata.partitions) != null) {
            return CompletableFuture.completedFuture(births);
        }
        var stat = node.getStat();
        births.put(
                metadata.partitions, births.isEmpty() ? stat.getCreationTimestamp() : stat.getModificationTimestamp());
        metadata.properties.put(PROPERTY, format(births));
        byte[] json =
                Failable.get(() -> ObjectMapperFactory.getMapper().writer().writeValueAsBytes(metadata));
        return pulsar.getConfigurationMetadataStore()
                .put(path, json, Optional.of(stat.getVersion()))
                .thenApply(stored -> births);
    }

    private static PartitionedTopicMetadata metadataIn(GetResult node) {
        return Failable.get(() ->
                ObjectMapperFactory.getMapper().reader().readValue(node.getValue(), PartitionedTopicMetadata.class));
    }

    private static NavigableMap<Integer, Long> parse(String text) {
        NavigableMap<Integer, Long> births = new TreeMap<>();
        BIRTH.matcher(text)
                .results()
                .forEach(birth -> births.put(Integer.valueOf(birth.group(1)), Long.valueOf(birth.group(2))));
        return births;
    }

    private static String format(Map<Integer, Long> births) {
        return births.entrySet().stream()
                .map(birth -> birth.getKey() + ":" + birth.getValue())
                .collect(Collectors.joining(","));
    }
}
