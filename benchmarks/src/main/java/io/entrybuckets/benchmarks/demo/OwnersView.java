package io.entrybuckets.benchmarks.demo;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Deployment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Prints a line a second: the subscription's type and owners as the broker has them, and the rate at the handlers. */
final class OwnersView {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int BAR_CELLS = 16;
    private static final int HASHES_PER_CELL = HashRange.ALL.width() / BAR_CELLS;

    private record Owned(String owner, HashRange range) {
        @Override
        public String toString() {
            return "%s %04x-%04x".formatted(owner, range.start(), range.end());
        }
    }

    private final Deployment pulsar;
    private final String topic;
    private final String subscription;
    private final Checker checker;

    OwnersView(Deployment pulsar, String topic, String subscription, Checker checker) {
        this.pulsar = pulsar;
        this.topic = topic;
        this.subscription = subscription;
        this.checker = checker;
    }

    void show(int seconds) throws Exception {
        for (int i = 0; i < seconds; i++) {
            long startNanos = System.nanoTime();
            long startCount = checker.firstDeliveries();
            Thread.sleep(1_000);
            double rate = (checker.firstDeliveries() - startCount) * 1e9 / (System.nanoTime() - startNanos);
            JsonNode status = subscriptionStatus();
            List<Owned> owned = owned(status);
            System.out.printf(
                    "  [%s] %-10s %,6.0f msg/s  %s%n",
                    bar(owned),
                    status.path("type").asText("-"),
                    rate,
                    owned.stream().map(Owned::toString).collect(joining("  ")));
        }
    }

    /** From our status route, because Pulsar's own stats of a segment leave out the consumers' ranges. */
    private JsonNode subscriptionStatus() throws Exception {
        for (JsonNode candidate : JSON.readTree(pulsar.status(topic)).at("/segments/0/subscriptions")) {
            if (candidate.path("name").asText().equals(subscription)) {
                return candidate;
            }
        }
        throw new IllegalStateException("The status of " + topic + " has no subscription " + subscription);
    }

    private static List<Owned> owned(JsonNode status) {
        List<Owned> owned = new ArrayList<>();
        for (JsonNode member : status.path("members")) {
            for (JsonNode range : member.path("ranges")) {
                owned.add(new Owned(
                        member.path("consumerName").asText(),
                        new HashRange(
                                range.path("start").asInt(), range.path("end").asInt())));
            }
        }
        owned.sort(Comparator.comparingInt(each -> each.range().start()));
        return owned;
    }

    private static String bar(List<Owned> owned) {
        return IntStream.range(0, BAR_CELLS)
                .mapToObj(cell -> owned.stream()
                        .filter(each -> each.range().contains(cell * HASHES_PER_CELL))
                        .map(each -> each.owner().substring(0, 1))
                        .findFirst()
                        .orElse("."))
                .collect(joining());
    }
}
