package io.entrybuckets.admin.internal.pulsar.letters;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.admin.internal.broker.Broker;
import io.entrybuckets.admin.internal.broker.Route;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Failure.Kind;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.ScalableTopicMetadata;
import org.apache.pulsar.common.scalable.HashRange;
import org.apache.pulsar.common.scalable.SegmentTopicName;
import org.apache.pulsar.common.util.Murmur3_32Hash;
import org.jspecify.annotations.Nullable;

/**
 * A topic's partitions or segments at one moment.
 *
 * @param topic the scalable name, if it has been migrated
 * @param byId a segment's id is higher than its parents'
 */
public record Logs(TopicName topic, SortedMap<Long, Log> byId) {
    /** How the producers of a classic topic choose a key's partition. The hashes have Pulsar's names. */
    public enum Scheme {
        JavaStringHash,
        Murmur3_32Hash,
        original
    }

    record Log(long id, String name, HashRange keys, boolean sealed) {}

    private static final HashRange ANY_KEY = HashRange.of(0, 0xffff);

    /** Creates nothing, and fails if the topic does not exist. */
    public static Logs of(Broker broker, TopicName name) throws Failure {
        JsonNode status = broker.get(new Route(name.getRestPath()));
        TopicName topic = TopicName.get(status.path("topic").asText(name.toString()));
        String action = "look up " + topic;
        SortedMap<Long, Log> logs = new TreeMap<>();
        if (topic.isScalable()) {
            ScalableTopicMetadata layout = Connection.await(
                    broker, broker.admin().scalableTopics().getMetadataAsync(topic.toString()), action);
            layout.getSegments().forEach((id, segment) -> logs.put(id, describe(topic, segment)));
        } else {
            int partitions = Connection.await(
                            broker, broker.admin().topics().getPartitionedTopicMetadataAsync(topic.toString()), action)
                    .partitions;
            for (int id = 0; id < Math.max(1, partitions); id++) {
                TopicName log = partitions == 0 ? topic : topic.getPartition(id);
                logs.put((long) id, new Log(id, log.toString(), ANY_KEY, false));
            }
        }
        return new Logs(topic, logs);
    }

    private static Log describe(TopicName topic, ScalableTopicMetadata.SegmentInfo segment) {
        long id = segment.getSegmentId();
        if (segment.isLegacy()) {
            return new Log(id, segment.getLegacyTopicName(), ANY_KEY, segment.isSealed());
        }
        HashRange keys = HashRange.of(
                segment.getHashRange().getStart(), segment.getHashRange().getEnd());
        return new Log(id, SegmentTopicName.fromParent(topic, keys, id).toString(), keys, segment.isSealed());
    }

    /** Returns how many entries wait now in each log that has the subscription. */
    Map<Long, Long> backlogs(Broker broker, String subscription) throws Failure {
        Map<Long, Long> backlogs = new TreeMap<>();
        for (JsonNode segment : broker.get(new Route(topic.getRestPath())).path("segments")) {
            long id = segment.path("id").asLong();
            if (segment.hasNonNull("error")) {
                throw new Failure(
                        Kind.INCOMPLETE,
                        "Segment " + id + ": " + segment.path("error").asText());
            }
            for (JsonNode each : segment.path("subscriptions")) {
                if (each.path("name").asText().equals(subscription)) {
                    backlogs.put(id, each.path("backlogEntries").asLong());
                }
            }
        }
        return backlogs;
    }

    /**
     * Returns the log to which a letter's key goes now.
     *
     * @param original the id of the log that held the original
     */
    Log destination(Letter letter, long original, @Nullable Scheme scheme) throws Failure {
        if (!topic.isScalable()) {
            return partition(letter.key(), original, scheme);
        }
        String key = letter.key();
        HashRange keys;
        if (key != null) {
            int hash = Murmur3_32Hash.makeRawHash(key.getBytes(UTF_8)) >>> Short.SIZE;
            keys = HashRange.of(hash, hash);
        } else {
            Log old = byId.get(original);
            keys = old == null ? ANY_KEY : old.keys();
        }
        List<Log> heirs = byId.values().stream()
                .filter(log -> !log.sealed()
                        && log.keys().start() <= keys.end()
                        && keys.start() <= log.keys().end())
                .toList();
        if (letter.isBatch() && heirs.size() > 1) {
            throw new Failure(
                    Kind.FAILED, "Its key is encrypted, and several segments now share the keys of its segment.");
        }
        return heirs.get(0);
    }

    /** A key that neither hash sends to its old partition has a router of its own, or the topic has grown since. */
    private Log partition(@Nullable String key, long original, @Nullable Scheme scheme) throws Failure {
        long id = original;
        if (key != null && scheme != Scheme.original) {
            long byJava = (key.hashCode() & Integer.MAX_VALUE) % byId.size();
            long byMurmur = Murmur3_32Hash.getInstance().makeHash(key.getBytes(UTF_8)) % byId.size();
            if (scheme != null) {
                id = scheme == Scheme.JavaStringHash ? byJava : byMurmur;
            } else if (original != byJava && original != byMurmur) {
                throw new Failure(
                        Kind.FAILED,
                        "Pulsar's hashes do not send its key to partition " + original
                                + ", where it was: say what your producers do with --partition-by.");
            }
        }
        if (!byId.containsKey(id)) {
            throw new Failure(Kind.FAILED, topic + " has no partition " + id + ".");
        }
        return requireNonNull(byId.get(id));
    }
}
