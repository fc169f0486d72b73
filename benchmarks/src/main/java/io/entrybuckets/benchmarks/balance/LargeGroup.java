package io.entrybuckets.benchmarks.balance;

import io.entrybuckets.benchmarks.frame.Group;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.v5.PulsarClient;

/** Two hundred members on one topic. It has a bucket for each, because a stock member needs one to get work. */
final class LargeGroup {
    private static final int SEGMENTS = 4;
    private static final int BUCKETS_PER_SEGMENT = 64;
    private static final int KEYS = 20_000;
    private static final Duration LIMIT = Duration.ofSeconds(30);

    private record Result(double working, double seconds, Verdict verdict) {}

    private LargeGroup() {}

    static void measure(Run run) throws Exception {
        int members = run.scaled(200, 20);
        Scorecard card = run.scorecard();
        card.section("%d consumers on %d buckets".formatted(members, SEGMENTS * BUCKETS_PER_SEGMENT));
        Pair<Result> result = run.once(flavor -> trial(run, flavor, members));
        card.figure("consumers that work", result.map(Result::working), Target.atLeast(members, ""));
        card.figure("time from the first join until then, s", result.map(Result::seconds));
        card.order(result.map(side -> List.of(side.verdict())));
    }

    private static Result trial(Run run, Flavor flavor, int members) throws Exception {
        String topic = run.pulsar().createTopic(SEGMENTS, BUCKETS_PER_SEGMENT);
        run.enable(topic);
        Checker checker = new Checker(KEYS);
        try (PulsarClient client = Flavor.STOCK.connect(run.pulsar());
                Publisher publisher = Publisher.to(client, topic, checker);
                Group group = new Group(run, flavor, topic, checker)) {
            long startNanos = System.nanoTime();
            for (int i = 0; i < members; i++) {
                group.join(AckPolicy.EACH, message -> {});
            }
            Instant deadline = Instant.now().plus(LIMIT);
            long working;
            do {
                working = lap(group, publisher, checker);
            } while (working < members && Instant.now().isBefore(deadline));
            return new Result((double) working, (System.nanoTime() - startNanos) / 1e9, checker.verdict());
        }
    }

    /** Sends one message to each key, and counts the members that got any: having had work before is not enough. */
    private static long lap(Group group, Publisher publisher, Checker checker) throws Exception {
        List<Long> before = group.handled();
        publisher.publish(KEYS);
        group.awaitOrStarve(checker.published());
        List<Long> after = group.handled();
        return IntStream.range(0, after.size())
                .filter(i -> after.get(i) > before.get(i))
                .count();
    }
}
