package io.entrybuckets.admin.internal;

import io.entrybuckets.admin.internal.TopicStatus.Member;
import io.entrybuckets.admin.internal.TopicStatus.Range;
import io.entrybuckets.admin.internal.TopicStatus.Segment;
import io.entrybuckets.admin.internal.TopicStatus.Subscription;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A topic's status for people: a table of segments, then one of members. */
final class StatusTables {
    private static final Member NOBODY = new Member("", null, List.of(), 0);

    private StatusTables() {}

    static String of(TopicStatus status) {
        String headline = Terminal.text(status.topic()) + (status.enabled() ? " is enabled." : " is not enabled.");
        return Stream.concat(Stream.of(headline, segments(status), members(status)), stuck(status))
                .collect(Collectors.joining("\n\n"));
    }

    private static Stream<String> stuck(TopicStatus status) {
        return status.segments().stream()
                .flatMap(segment -> segment.subscriptions().stream())
                .flatMap(subscription -> subscription.stuckMembers().stream()
                        .map(member -> Terminal.text("STUCK: %s (%s) of %s has taken no message for %d s."
                                .formatted(
                                        member.consumerName(),
                                        member.memberId(),
                                        subscription.name(),
                                        member.millis() / 1000))));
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

    private static String members(TopicStatus status) {
        List<Map.Entry<Subscription, Segment>> subscriptions = status.segments().stream()
                .flatMap(segment -> segment.subscriptions().stream().map(each -> Map.entry(each, segment)))
                .sorted(Map.Entry.comparingByKey(Comparator.comparing(Subscription::name)))
                .toList();
        if (subscriptions.isEmpty()) {
            boolean complete = status.segments().stream().allMatch(segment -> segment.error() == null);
            return complete ? "No subscriptions." : "No subscriptions are known.";
        }
        Table table = new Table(
                "SUBSCRIPTION", "SEGMENT", "BACKLOG", "DISPATCH", "TYPE", "CONSUMER", "MEMBER", "MSG/S", "RANGES");
        subscriptions.forEach(entry -> addRows(table, entry.getKey(), entry.getValue()));
        return table.toString();
    }

    /** Every row is complete, so that it still makes sense after a grep. */
    private static void addRows(Table table, Subscription subscription, Segment segment) {
        boolean connected = !subscription.members().isEmpty();
        for (Member member : connected ? subscription.members() : List.of(NOBODY)) {
            table.add(
                    subscription.name(),
                    segment.id(),
                    subscription.backlogEntries(),
                    subscription.dispatch(),
                    subscription.type(),
                    member.consumerName(),
                    member.memberId(),
                    connected ? Math.round(member.messagesPerSecond()) : null,
                    member.ranges().stream().map(Range::toString).collect(Collectors.joining(",")));
        }
    }
}
