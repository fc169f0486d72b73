package io.entrybuckets.admin.internal.commands;

import io.entrybuckets.admin.internal.commands.TopicStatus.Lane;
import io.entrybuckets.admin.internal.commands.TopicStatus.Member;
import io.entrybuckets.admin.internal.commands.TopicStatus.Range;
import io.entrybuckets.admin.internal.commands.TopicStatus.Segment;
import io.entrybuckets.admin.internal.commands.TopicStatus.SlowPath;
import io.entrybuckets.admin.internal.commands.TopicStatus.Subscription;
import io.entrybuckets.admin.internal.terminal.Table;
import io.entrybuckets.admin.internal.terminal.Terminal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A topic's status for people: tables of segments, members, waiting lanes and keys behind, and then warnings. */
final class StatusTables {
    private static final Member NOBODY = new Member("", null, null, List.of(), 0, null, null, null);

    /** Of one subscription with one reason. The JSON has more. */
    private static final int MAX_KEYS = 5;

    private record Part(Subscription subscription, Segment segment) {}

    private StatusTables() {}

    static String of(TopicStatus status) {
        List<Part> parts = status.segments().stream()
                .flatMap(segment -> segment.subscriptions().stream().map(each -> new Part(each, segment)))
                .sorted(Comparator.comparing(part -> part.subscription().name()))
                .toList();
        String headline = Terminal.text(status.topic()) + (status.enabled() ? " is enabled." : " is not enabled.");
        String warnings = status.ourSubscriptions().stream()
                .flatMap(name -> warnings(status, name))
                .map(Terminal::text)
                .collect(Collectors.joining("\n"));
        return Stream.of(
                        headline,
                        segments(status),
                        members(status, parts),
                        waitingLanes(parts),
                        keysBehind(parts),
                        warnings)
                .filter(text -> !text.isEmpty())
                .collect(Collectors.joining("\n\n"));
    }

    private static String segments(TopicStatus status) {
        Table table = new Table("SEGMENT", "KEY RANGE", "STATE", "BUCKETS", "BROKER");
        for (Segment segment : status.segments()) {
            table.add(
                    segment.id(),
                    segment.keyRange(),
                    segment.state(),
                    segment.buckets(),
                    Objects.requireNonNullElse(segment.broker(), "(no answer)"));
        }
        return table.toString();
    }

    private static String members(TopicStatus status, List<Part> parts) {
        if (parts.isEmpty()) {
            boolean complete = status.segments().stream().allMatch(segment -> segment.error() == null);
            return complete ? "No subscriptions." : "No subscriptions are known.";
        }
        Table table = new Table(
                "SUBSCRIPTION",
                "SEGMENT",
                "BACKLOG",
                "DISPATCH",
                "TYPE",
                "CONSUMER",
                "MEMBER",
                "MSG/S",
                "LAG",
                "AGE",
                "RANGES");
        parts.forEach(part -> addRows(table, part.subscription(), part.segment()));
        return table.toString();
    }

    /** Every row is complete, so that it still makes sense after a grep. */
    private static void addRows(Table table, Subscription subscription, Segment segment) {
        boolean connected = !subscription.members().isEmpty();
        for (Member member : connected ? subscription.members() : List.of(NOBODY)) {
            List<Lane> lanes = subscription.lanes().stream()
                    .filter(lane -> !connected || Objects.equals(lane.owner(), member.memberId()))
                    .toList();
            Long oldestMillis = lanes.stream()
                    .map(Lane::lagMillis)
                    .filter(Objects::nonNull)
                    .max(Long::compare)
                    .orElse(null);
            table.add(
                    subscription.name(),
                    segment.id(),
                    subscription.backlogEntries(),
                    subscription.dispatch(),
                    member.type(),
                    member.consumerName(),
                    member.memberId(),
                    connected ? Math.round(member.messagesPerSecond()) : null,
                    lanes.isEmpty()
                            ? null
                            : lanes.stream().mapToLong(Lane::lagMessages).sum(),
                    lanes.isEmpty() ? null : Words.age(oldestMillis),
                    member.ranges().stream().map(Range::toString).collect(Collectors.joining(",")));
        }
    }

    private static String waitingLanes(List<Part> parts) {
        Table table = new Table("WAITING IN", "SEGMENT", "HASHES", "CONSUMER", "MEMBER", "LAG", "AGE", "REASON");
        for (Part part : parts) {
            Subscription subscription = part.subscription();
            subscription.lanes().stream()
                    .filter(Lane::waits)
                    // The table of keys has that retry.
                    .filter(lane -> lane.retry() == null || lane.keysBehind() == 0)
                    .forEach(lane -> table.add(
                            subscription.name(),
                            part.segment().id(),
                            lane.range(),
                            subscription.nameOf(lane.owner()),
                            lane.owner(),
                            lane.lagMessages(),
                            Words.age(lane.lagMillis()),
                            lane.why()));
        }
        return table.isEmpty() ? "" : table.toString();
    }

    private static String keysBehind(List<Part> parts) {
        Table table = new Table(
                "BEHIND IN", "SEGMENT", "KEY", "REASON", "CONSUMER", "POSITION", "AGE", "ATTEMPTS", "DUE", "ERROR");
        Map<List<String>, Integer> shown = new HashMap<>();
        for (Part part : parts) {
            Subscription subscription = part.subscription();
            for (TopicStatus.Key key : subscription.keysBehind().worst()) {
                if (shown.merge(List.of(subscription.name(), key.reason()), 1, Integer::sum) <= MAX_KEYS) {
                    table.add(
                            subscription.name(),
                            part.segment().id(),
                            key.key(),
                            Words.of(key.reason()),
                            subscription.nameOf(key.owner()),
                            key.position(),
                            Words.age(key.lagMillis()),
                            key.attempts(),
                            key.due(),
                            key.error());
                }
            }
        }
        return table.isEmpty() ? "" : table.toString();
    }

    private static Stream<String> ofKeys(TopicStatus status, String name) {
        Map<String, Integer> counts = new TreeMap<>();
        status.partsOf(name)
                .forEach(part -> part.keysBehind()
                        .counts()
                        .forEach((reason, count) -> counts.merge(reason, count, Integer::sum)));
        String byReason = counts.entrySet().stream()
                .map(count -> count.getValue() + " " + Words.of(count.getKey()))
                .collect(Collectors.joining(", "));
        Stream<String> restrained = status.partsOf(name).stream()
                .flatMap(part -> part.members().stream())
                .filter(member -> member.restraint() != null)
                .map(member -> "%s: %s (%s) of %s takes no new messages."
                        .formatted(
                                String.valueOf(member.restraint()).replace('_', ' '),
                                member.consumerName(),
                                member.memberId(),
                                name))
                .distinct();
        return Stream.concat(
                counts.isEmpty() ? Stream.of() : Stream.of("KEYS BEHIND in " + name + ": " + byReason + "."),
                restrained);
    }

    private static List<String> stuckStockConsumers(TopicStatus status, String name) {
        List<String> lines = new ArrayList<>();
        for (Subscription part : status.partsOf(name)) {
            for (Member member : part.members()) {
                TopicStatus.Stock stock = member.stock();
                if (stock != null && stock.stuckMillis() > 0) {
                    lines.add("STUCK: %s (%s) of %s has %d unacknowledged, and has acknowledged nothing for %d s."
                            .formatted(
                                    member.consumerName(),
                                    member.memberId(),
                                    name,
                                    stock.unacknowledged(),
                                    stock.stuckMillis() / 1000));
                }
            }
        }
        return lines;
    }

    private static Stream<String> warnings(TopicStatus status, String name) {
        List<String> lines = new ArrayList<>(ofKeys(status, name).toList());
        status.groupOf(name).stream()
                .filter(member -> member.stuckMillis() > 0)
                .forEach(member -> lines.add("STUCK: %s (%s) of %s has taken no message for %d s%s."
                        .formatted(
                                member.consumerName(),
                                member.id(),
                                name,
                                member.stuckMillis() / 1000,
                                status.keysBehind(name, member.id(), "HUNG") > 0 ? ", since its handlers hang" : "")));
        lines.addAll(stuckStockConsumers(status, name));
        List<SlowPath> paths = status.partsOf(name).stream()
                .map(Subscription::slowPath)
                .filter(Objects::nonNull)
                .toList();
        long slow = paths.stream().mapToLong(SlowPath::slowEntries).sum();
        if (slow > 0) {
            long entries = paths.stream().mapToLong(SlowPath::entries).sum();
            String producers = paths.stream()
                    .flatMap(path -> path.producers().stream())
                    .map(TopicStatus.Producer::name)
                    .distinct()
                    .collect(Collectors.joining(", "));
            lines.add("SLOW PATH: %d%% of the recent entries of %s went to several members. Their producers: %s."
                    .formatted(100 * slow / entries, name, producers));
        }
        long delayed = status.partsOf(name).stream()
                .map(Subscription::counters)
                .filter(Objects::nonNull)
                .mapToLong(TopicStatus.Counters::delayedMessages)
                .sum();
        if (delayed > 0) {
            lines.add("DELAY IGNORED: %d messages asked for a later delivery, and %s got them at once."
                    .formatted(delayed, name));
        }
        return lines.stream();
    }
}
