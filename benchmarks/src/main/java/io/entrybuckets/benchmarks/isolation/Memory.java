package io.entrybuckets.benchmarks.isolation;

import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.Await;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** What the broker holds while one member is stopped, after some messages and after ten times as many. */
final class Memory {
    private static final String CACHE_SIZE = "managedLedgerCacheSizeMB";
    private static final Target SAME = Target.atMost(20, "");

    /** A full window drops an eighth of itself at a time. These samples span about one such cycle. */
    private static final int SAMPLES = 5;

    private static final int MESSAGES_BETWEEN_SAMPLES = 5_000;

    private record Result(Footprint few, Footprint many, double othersPercent, Verdict verdict) {}

    private record Held(Footprint footprint, double othersPercent) {}

    private Memory() {}

    static void measure(Run run) throws Exception {
        int few = run.scaled(500_000, 250_000);
        int many = run.scaled(10, 2) * few;
        turnCacheOff(run.pulsar());
        Scorecard card = run.scorecard();
        card.section("broker memory while one of four is stopped");
        Pair<Result> result = run.once(flavor -> trial(run, flavor, few, many));
        compare(card, "live heap", few, many, result, Footprint::heapMegabytes);
        compare(card, "direct memory", few, many, result, Footprint::directMegabytes);
        card.figure(
                "messages that the others got, % of theirs",
                result.map(Result::othersPercent), Target.atLeast(100, ""));
        card.order(result.map(side -> List.of(side.verdict())));
    }

    private static void compare(
            Scorecard card,
            String kind,
            int few,
            int many,
            Pair<Result> result,
            ToDoubleFunction<Footprint> megabytes) {
        String label = "%s held after %,d messages, MB";
        card.figure(label.formatted(kind, few), result.map(side -> megabytes.applyAsDouble(side.few())));
        card.figure(label.formatted(kind, many), result.map(side -> megabytes.applyAsDouble(side.many())));
        card.figure(
                "difference in " + kind + ", %",
                result.map(side ->
                        100 * Math.abs(megabytes.applyAsDouble(side.many()) / megabytes.applyAsDouble(side.few()) - 1)),
                SAME);
    }

    private static Result trial(Run run, Flavor flavor, int few, int many) throws Exception {
        Broker broker = run.pulsar().broker();
        try (Stage stage = new Stage(run, flavor, message -> {})) {
            // Unmeasured: what a broker frees after its start would count as held.
            stall(broker, stage, few / 2);
            Held afterFew = stall(broker, stage, few);
            Held afterMany = stall(broker, stage, many);
            return new Result(afterFew.footprint(), afterMany.footprint(), afterMany.othersPercent(), stage.finish());
        }
    }

    /** What is freed when the member catches up is what was held for it. The rest of the JVM drifts by more than that. */
    private static Held stall(Broker broker, Stage stage, int messages) throws Exception {
        Publisher publisher = stage.traffic().publisher();
        Stage.Stall stall = stage.stopOne();
        publisher.publish(messages);
        double othersPercent = stall.awaitOthers();
        Footprint stalled = sample(broker, publisher);
        stage.finish();
        return new Held(stalled.minus(Footprint.of(broker)), othersPercent);
    }

    private static Footprint sample(Broker broker, Publisher publisher) throws Exception {
        List<Footprint> samples = new ArrayList<>();
        for (int i = 0; i < SAMPLES; i++) {
            samples.add(Footprint.of(broker));
            publisher.publish(MESSAGES_BETWEEN_SAMPLES);
        }
        return Footprint.mean(samples);
    }

    /** It holds for the topics that are made afterwards. */
    private static void turnCacheOff(Standalone pulsar) throws Exception {
        var brokers = pulsar.admin().brokers();
        brokers.updateDynamicConfiguration(CACHE_SIZE, "0");
        Await.until(
                "the broker has turned its entry cache off",
                Duration.ofSeconds(30),
                () -> "0".equals(brokers.getRuntimeConfigurations().get(CACHE_SIZE)));
    }
}
