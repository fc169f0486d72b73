package io.entrybuckets.broker.internal.rest;

import io.entrybuckets.broker.internal.lanes.Reason;
import io.entrybuckets.broker.internal.rest.TopicStatus.Segment;
import io.entrybuckets.broker.internal.rest.TopicStatus.Subscription;
import io.entrybuckets.broker.internal.status.Snapshot;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds in a topic's status what is wrong or soon will be. It only reads values. */
final class Doctor {
    /** The share of entries on the slow path that is worth a change of producers, as in the alert rules. */
    private static final double SLOW_SHARE = 0.2;

    /** Lanes have no owner for a moment in every handover and failover. */
    private static final long UNOWNED_MILLIS = 10_000;

    /** One thing to mend. Scripts go by {@code check}: never rename one. */
    record Finding(String check, @Nullable String subscription, String problem, String fix) {}

    /** One subscription in one segment. */
    record Part(Segment segment, Subscription seen) {}

    private final TopicStatus status;
    private final List<Finding> findings = new ArrayList<>();

    Doctor(TopicStatus status) {
        this.status = status;
    }

    /** Takes the release that each live broker runs, if it has the NAR. */
    List<Finding> findings(Map<String, Optional<String>> releases, String ownRelease) {
        new TreeMap<>(releases).forEach((broker, release) -> checkBroker(broker, release, ownRelease));
        if (!status.enabled()) {
            find(
                    "not-enabled",
                    null,
                    "The topic is not enabled, so entry-buckets consumers are refused.",
                    "Run 'entry-buckets enable'.");
        }
        Map<String, List<Part>> subscriptions = new TreeMap<>();
        for (Segment segment : status.segments()) {
            if (segment.error() != null) {
                find("no-answer", null, "Segment " + segment.id() + " could not be examined.", segment.error());
            }
            segment.subscriptions()
                    .forEach(seen -> subscriptions
                            .computeIfAbsent(seen.name(), name -> new ArrayList<>())
                            .add(new Part(segment, seen)));
        }
        subscriptions.forEach((name, parts) -> {
            checkStockConsumers(name, parts);
            findings.addAll(new KeySharedTroubles(name, parts).findings());
            KeyTroubles keys = new KeyTroubles(name, parts);
            findings.addAll(keys.findings());
            checkMembers(name, parts, keys);
            checkProducers(name, parts);
            parts.stream().filter(part -> part.seen().lanes() != null).forEach(part -> checkLimits(name, part));
        });
        return findings;
    }

    private void checkBroker(String broker, Optional<String> release, String ownRelease) {
        if (release.isEmpty()) {
            find(
                    "no-nar",
                    null,
                    "Broker " + broker
                            + " does not run entry-buckets, so a segment that moves there delivers nothing to our consumers.",
                    "Put the NAR in its protocols/ directory, set messagingProtocols=entry-buckets and restart it.");
        } else if (!release.get().equals(ownRelease)) {
            find(
                    "other-version",
                    null,
                    "Broker " + broker + " runs entry-buckets " + release.get() + ", and the broker that answers runs "
                            + ownRelease + ".",
                    "Finish the upgrade: give every broker the newer NAR.");
        }
    }

    private void checkStockConsumers(String name, List<Part> parts) {
        boolean oursSomewhere = parts.stream()
                .anyMatch(part ->
                        part.seen().contested() || part.seen().dispatch() == TopicStatus.Dispatch.ENTRY_BUCKETS);
        List<String> consumers = parts.stream()
                .filter(part -> part.seen().dispatch() == TopicStatus.Dispatch.STOCK)
                .flatMap(part -> part.seen().members().stream())
                .map(TopicStatus.Member::consumerName)
                .toList();
        if (status.enabled() && oursSomewhere && !consumers.isEmpty()) {
            find(
                    "stock-consumers",
                    name,
                    "Stock consumers have the subscription, which shuts ours out: " + some(consumers.stream()) + ".",
                    "Close them, or have them build their client with EntryBuckets.builder(). Key_Shared ones can stay after 'entry-buckets enable --key-shared'. If you have gone back to stock on purpose, disable the topic.");
        }
    }

    private void checkMembers(String name, List<Part> parts, KeyTroubles keys) {
        List<Snapshot.GroupMember> group =
                parts.stream().flatMap(part -> part.seen().eachOfGroup()).toList();
        // Those with a hung handler, and those that hold back on purpose, have findings of their own.
        group.stream()
                .filter(member -> member.stuckMillis() > 0
                        && !keys.has(member.id(), KeyProgress.Reason.HUNG)
                        && !keys.isRestrained(member.id()))
                .forEach(member -> find(
                        "stuck-member",
                        name,
                        "Member " + member.consumerName() + " has taken no message for " + member.stuckMillis() / 1000
                                + " s.",
                        keys.has(member.id(), KeyProgress.Reason.SLOW) || keys.has(member.id(), KeyProgress.Reason.HOT)
                                ? "Its handlers are all busy, and 'entry-buckets status' names their keys. Make them faster, or raise the processor's concurrency."
                                : "See what holds it with 'entry-buckets peek', and skip that, or run 'entry-buckets evict --member "
                                        + member.id() + "'."));

        long unowned = parts.stream()
                .flatMap(part -> part.seen().eachLane())
                .filter(lane -> lane.reason() == Reason.NO_OWNER && ageMillis(lane) >= UNOWNED_MILLIS)
                .mapToLong(Snapshot.Lane::lagMessages)
                .sum();
        if (unowned > 0) {
            find(
                    "no-owner",
                    name,
                    "About " + unowned + " messages wait for a consumer.",
                    "Start one, or delete the subscription if it is no longer used.");
        }
        int buckets = status.segments().stream()
                .filter(segment -> segment.state() == TopicStatus.State.ACTIVE)
                .mapToInt(Segment::buckets)
                .sum();
        if (group.size() > buckets) {
            find(
                    "few-buckets",
                    name,
                    group.size() + " members share " + buckets + " buckets, so each batch goes to several of them.",
                    status.topic().startsWith("persistent://")
                            ? "Add partitions, or have producers that use BucketBatcher batch finer, with create(n)."
                            : "Rebucket or split a segment with 'pulsar-admin scalable-topics', or turn the topic's auto-scale policy on.");
        }
    }

    private void checkProducers(String name, List<Part> parts) {
        List<Snapshot.SlowPath> paths = parts.stream()
                .map(part -> part.seen().slowPath())
                .filter(Objects::nonNull)
                .toList();
        long entries = paths.stream().mapToLong(Snapshot.SlowPath::entries).sum();
        long slow = paths.stream().mapToLong(Snapshot.SlowPath::slowEntries).sum();
        if ((double) slow > SLOW_SHARE * (double) entries) {
            find(
                    "slow-path",
                    name,
                    100 * slow / entries + "% of the recent entries went to several members. They came from "
                            + some(paths.stream()
                                    .flatMap(path -> path.producers().stream())
                                    .map(Snapshot.Producer::name))
                            + ".",
                    "Give Java producers of a classic topic .batcherBuilder(BucketBatcher.create()), unless Pulsar's own dispatcher serves a Key_Shared subscription there, which would lose key order. Otherwise have as many partitions as members.");
        }
        long delayed = parts.stream()
                .map(part -> part.seen().counters())
                .filter(Objects::nonNull)
                .mapToLong(Snapshot.Counters::delayedMessages)
                .sum();
        if (delayed > 0) {
            find(
                    "delay-ignored",
                    name,
                    delayed + " messages asked for a later delivery, and were delivered at once.",
                    "On a classic topic, run 'entry-buckets enable --key-shared'. Or send them to a topic that is read by a Shared or Key_Shared subscription.");
        }
    }

    /** Retention never removes what is unacknowledged. A TTL and a quota do, so they count from halfway. */
    private void checkLimits(String name, Part part) {
        TopicStatus.Limits limits = part.segment().limits();
        if (limits == null) {
            return;
        }
        long seconds = part.seen().eachLane().mapToLong(Doctor::ageMillis).max().orElse(0) / 1000;
        String behind = "A lane of segment " + part.segment().id() + " is ";
        if (limits.ttlSeconds() != null && 2 * seconds >= limits.ttlSeconds()) {
            find(
                    "ttl",
                    name,
                    behind + seconds + " s behind, and Pulsar discards messages at " + limits.ttlSeconds() + " s.",
                    "Get the lane moving, or raise the TTL with 'pulsar-admin namespaces set-message-ttl'.");
        }
        checkQuota(name, behind, seconds, " s", limits.quotaSeconds());
        checkQuota(name, behind, part.seen().backlogBytes(), " bytes", limits.quotaBytes());
    }

    private void checkQuota(String name, String behind, long amount, String unit, TopicStatus.@Nullable Quota quota) {
        if (quota != null && 2 * amount >= quota.limit()) {
            find(
                    "quota",
                    name,
                    behind + amount + unit + " behind, and at " + quota.limit() + unit + " the backlog quota "
                            + (quota.evicts() ? "discards its messages." : "stops the producers."),
                    "Get the lane moving, or raise the quota with 'pulsar-admin namespaces set-backlog-quota'.");
        }
    }

    private static long ageMillis(Snapshot.Lane lane) {
        return Objects.requireNonNullElse(lane.lagMillis(), 0L);
    }

    static String some(Stream<String> names) {
        return names.distinct().limit(5).collect(Collectors.joining(", "));
    }

    private void find(String check, @Nullable String subscription, String problem, String fix) {
        findings.add(new Finding(check, subscription, problem, fix));
    }
}
