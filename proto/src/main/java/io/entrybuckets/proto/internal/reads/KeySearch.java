package io.entrybuckets.proto.internal.reads;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.RawHash;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which log's message is a key's last, under one layout: first along the segments that have held the key, the
 * latest first, and then among the partitions of a classic topic. It throws a {@link ReadRefusal} rather than take a
 * message that may have had a successor. Its calls follow one another.
 */
final class KeySearch {
    private final String topic;
    private final Layout layout;
    private final String key;
    private final boolean strict;
    private final @Nullable Long onlyPartition;

    /** The last segment that had no message of the key. */
    private Layout.@Nullable Segment passed;

    /** Why a message further back may not be the last, if it may not. */
    private @Nullable String doubt;

    KeySearch(String topic, Layout layout, String key, Level level, @Nullable Long onlyPartition) {
        this.topic = topic;
        this.layout = layout;
        this.key = key;
        this.onlyPartition = onlyPartition;
        strict = level != Level.EVENTUAL;
    }

    /** To ask one after another. */
    List<Long> segments() {
        Collection<Layout.Segment> routed =
                layout.segments().tailMap(layout.partitions()).values();
        if (routed.isEmpty()) {
            return List.of();
        }
        int hash = RawHash.amongSegments(key);
        return routed.stream()
                .filter(segment -> segment.keys().contains(hash))
                .map(Layout.Segment::id)
                .sorted(Comparator.reverseOrder())
                .toList();
    }

    /** To ask all at once, since producers choose a key's partition. */
    List<Long> partitions() {
        return layout.segments().headMap(layout.partitions()).keySet().stream()
                .filter(partition -> onlyPartition == null || onlyPartition.equals(partition))
                .toList();
    }

    /** Whether the answer of the next of the {@link #segments} is the topic's. */
    boolean endsAt(long segment, LogAnswer answer) {
        checkDescent(segment);
        if (answer.message() != null) {
            requireNoDoubt(segment);
            return true;
        } else if (answer.mayHaveDropped()) {
            doubt = "retention may have removed a newer one from segment " + segment;
        }
        passed = layout.segments().get(segment);
        return false;
    }

    /** Returns the key's last message by its partition, or none. {@code unfinished} are the scans that gave up. */
    SortedMap<Long, StoredMessage> amongPartitions(SortedMap<Long, LogAnswer> answers, List<ReadRefusal> unfinished) {
        SortedMap<Long, StoredMessage> holders = new TreeMap<>();
        answers.headMap(layout.partitions()).forEach((partition, answer) -> {
            if (answer.message() != null) {
                holders.put(partition, answer.message());
            }
        });
        if (strict && holders.size() > 1) {
            throw new ReadRefusal(
                    Kind.AMBIGUOUS,
                    "Partitions " + holders.keySet() + " of " + topic + " all hold the key, and only their producers'"
                            + " clocks say which message is the last: " + howToNameOne());
        }
        Map.Entry<Long, StoredMessage> latest = holders.entrySet().stream()
                .max(Comparator.comparingLong(holder -> publishMillis(holder.getValue())))
                .orElse(null);
        // Where clocks decide, a scan that has given up does not matter if it got back to before the message.
        for (ReadRefusal limit : unfinished) {
            if (strict || latest == null || limit.reachedMillis() >= publishMillis(latest.getValue())) {
                throw limit;
            }
        }
        if (latest == null) {
            return holders;
        }
        checkDescent(latest.getKey());
        requireNoDoubt(latest.getKey());
        if (strict && onlyPartition == null) {
            requireNotMovedOn(latest.getKey(), answers);
        }
        return new TreeMap<>(Map.ofEntries(latest));
    }

    /** Pulsar prunes a segment when its own backlog is gone, which may be before its parent's is. */
    private void checkDescent(long segment) {
        if (passed != null && !passed.parents().contains(segment)) {
            doubt = "Pulsar has pruned a later segment, which may have had a newer one";
        }
    }

    private void requireNoDoubt(long holder) {
        if (doubt != null) {
            throw new ReadRefusal(
                    Kind.DROPPED,
                    "Segment " + holder + " of " + topic + " has a message of the key, but " + doubt
                            + ": write the key again, and give the topic a retention that keeps every message");
        }
    }

    /** When partitions are added, a key goes on in another one, where Pulsar's two routers say. */
    private void requireNotMovedOn(long holder, SortedMap<Long, LogAnswer> answers) {
        List<Long> homes = Stream.of(key.hashCode(), RawHash.of(key))
                .map(hash -> (hash & Integer.MAX_VALUE) % layout.partitions())
                .toList();
        for (long home : homes.contains(holder) ? List.<Long>of() : homes) {
            if (!layout.segments().containsKey(home)
                    || requireNonNull(answers.get(home)).mayHaveDropped()) {
                throw new ReadRefusal(
                        Kind.DROPPED,
                        "Partition " + holder + " of " + topic + " has a message of the key, but Pulsar routes that key"
                                + " to partition " + home + ", where retention may have removed a newer one: write the"
                                + " key again, or " + howToNameOne());
            }
        }
    }

    private String howToNameOne() {
        return "name the partition to ask, with the topic persistent://" + topic
                + "-partition-N in Java, or with segment=N or --segment N";
    }

    private static long publishMillis(StoredMessage message) {
        return message.metadata().getPublishTime();
    }
}
