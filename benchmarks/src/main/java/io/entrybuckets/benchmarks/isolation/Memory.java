package io.entrybuckets.benchmarks.isolation;

import io.entrybuckets.benchmarks.frame.Footprint;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.Await;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** What the broker holds while one member is stopped, after some messages and after four times as many. */
final class Memory {
    private static final String CACHE_SIZE = "managedLedgerCacheSizeMB";
    private static final Target SAME = Target.atMost(20, "");

    /** Enough to fill the stopped member's prefetch, and too few to push its next entry out of the window. */
    private static final int WITHIN_WINDOW = 250_000;

    private record Result(Held early, Held few, Held many, Verdict verdict) {}

    private record Held(Footprint footprint, double othersPercent) {}

    private Memory() {}

    static void measure(Run run) throws Exception {
        int few = 500_000;
        int many = run.scaled(4, 2) * few;
        turnCacheOff(run.pulsar());
        Scorecard card = run.scorecard();
        card.section("broker memory while one of four is stopped");
        Pair<Result> result = run.once(flavor -> trial(run, flavor, few, many));
        Table table = new Table(card, few, many, result);
        table.row(
                "dispatch: live heap",
                WITHIN_WINDOW,
                Result::early,
                broker -> broker.dispatch().heapBytes());
        table.row(
                "dispatch: direct",
                WITHIN_WINDOW,
                Result::early,
                broker -> broker.dispatch().directBytes());
        table.compare("dispatch: live heap", broker -> broker.dispatch().heapBytes());
        table.compare("dispatch: direct", broker -> broker.dispatch().directBytes());
        table.show("the rest: live heap", broker -> broker.rest().heapBytes());
        table.show("the rest: direct", broker -> broker.rest().directBytes());
        card.figure(
                "messages that the others got, % of theirs",
                result.map(side -> side.many().othersPercent()), Target.atLeast(100, ""));
        card.order(result.map(side -> List.of(side.verdict())));
    }

    private record Table(Scorecard card, int few, int many, Pair<Result> result) {
        void show(String what, ToLongFunction<Footprint> bytes) {
            row(what, few, Result::few, bytes);
            row(what, many, Result::many, bytes);
        }

        void row(String what, int messages, Function<Result, Held> when, ToLongFunction<Footprint> bytes) {
            card.figure(
                    "%s after %,d messages, KB".formatted(what, messages),
                    result.map(side -> kilobytes(when.apply(side), bytes)));
        }

        void compare(String what, ToLongFunction<Footprint> bytes) {
            show(what, bytes);
            card.figure(
                    what + ", difference in %",
                    result.map(side -> differencePercent(kilobytes(side.few(), bytes), kilobytes(side.many(), bytes))),
                    SAME);
        }

        private static double kilobytes(Held held, ToLongFunction<Footprint> bytes) {
            return bytes.applyAsLong(held.footprint()) / 1024.0;
        }

        private static double differencePercent(double before, double after) {
            return before == after ? 0 : 100 * Math.abs(after / before - 1);
        }
    }

    private static Result trial(Run run, Flavor flavor, int few, int many) throws Exception {
        Broker broker = run.pulsar().broker();
        try (Stage stage = new Stage(run, flavor, message -> {})) {
            Held early = stall(broker, stage, WITHIN_WINDOW);
            if (flavor == Flavor.OURS && early.footprint().dispatch().directBytes() == 0) {
                throw new IllegalStateException("The heap dump shows no buffer of a window that must hold some");
            }
            return new Result(early, stall(broker, stage, few), stall(broker, stage, many), stage.finish());
        }
    }

    private static Held stall(Broker broker, Stage stage, int messages) throws Exception {
        Stage.Stall stall = stage.stopOne();
        stage.traffic().publisher().publish(messages);
        double othersPercent = stall.awaitOthers();
        Held held = new Held(Footprint.of(broker), othersPercent);
        stage.finish();
        return held;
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
