package io.entrybuckets.proto.internal.walk;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.entry.RawHash;
import io.entrybuckets.proto.internal.entry.StoredMessage;
import io.entrybuckets.proto.internal.reads.Level;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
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
        } else if (!answer.loss().isNone()) {
            doubt = "retention may have removed a newer one from segment " + segment;
        }
        passed = layout.segments().get(segment);
        return false;
    }

    /**
     * Returns the key's last message by its partition, or none.
     *
     * @param holders the messages in the {@code answers}. No segment has had one, so they are all of partitions
     * @param unfinished the scans that gave up
     */
    SortedMap<Long, StoredMessage> amongPartitions(
            SortedMap<Long, LogAnswer> answers, SortedMap<Long, StoredMessage> holders, List<ReadRefusal> unfinished) {
        if (strict && holders.size() > 1) {
            throw new ReadRefusal(
                    Kind.AMBIGUOUS,
                    "Partitions " + holders.keySet() + " of " + topic + " all hold the key, and only their producers'"
                            + " clocks say which message is the last: " + howToNameOne());
        }
        Map.Entry<Long, StoredMessage> latest = holders.entrySet().stream()
                .max(Comparator.comparingLong(holder -> holder.getValue().publishMillis()))
                .orElse(null);
        // Where clocks decide, a scan that has given up does not matter if it got back to before the message.
        for (ReadRefusal limit : unfinished) {
            if (strict
                    || latest == null
                    || limit.reachedMillis() >= latest.getValue().publishMillis()) {
                throw limit;
            }
        }
        if (latest == null) {
            return holders;
        }
        checkDescent(latest.getKey());
        requireNoDoubt(latest.getKey());
        if (strict && onlyPartition == null) {
            requireNoneNewer(latest.getKey(), latest.getValue(), answers);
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

    /** Any partition may have had the key: producers choose, and choose anew when partitions are added. */
    private void requireNoneNewer(long holder, StoredMessage message, SortedMap<Long, LogAnswer> answers) {
        // A migration's first segment follows the last partition. Without it, the last ones may have been pruned.
        long last = Math.min(layout.partitions(), layout.segments().lastKey());
        if (layout.segments().headMap(last + 1).size() <= last) {
            throw mayBeStale(holder, "Pulsar may have pruned a partition that had a newer one");
        }
        long writtenAfterMillis = requireNonNull(answers.get(holder)).writtenAfterMillis();
        answers.headMap(layout.partitions()).forEach((partition, answer) -> {
            if (answer.loss().mayFollow(message.place().ledger(), writtenAfterMillis)) {
                throw mayBeStale(holder, "partition " + partition + " may have lost a newer one");
            }
        });
    }

    private ReadRefusal mayBeStale(long holder, String why) {
        return new ReadRefusal(
                Kind.DROPPED,
                "Partition " + holder + " of " + topic + " has a message of the key, but " + why + ": unload partition "
                        + holder + " and write the key again, or " + howToNameOne());
    }

    private String howToNameOne() {
        return "name the partition to ask, with the topic persistent://" + topic
                + "-partition-N in Java, or with segment=N or --segment N";
    }
}
