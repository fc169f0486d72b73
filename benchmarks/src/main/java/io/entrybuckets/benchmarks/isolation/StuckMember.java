package io.entrybuckets.benchmarks.isolation;

import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.Await;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Handler;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.HdrHistogram.Recorder;

/** Steady traffic to four members, once with all of them working and once with one stopped. */
final class StuckMember {
    private static final int MESSAGES_PER_SECOND = 25_000;

    private record Result(
            double othersPercent, double p99Millis, double catchUpSeconds, double messagesPerEntry, Verdict verdict) {}

    private StuckMember() {}

    static void measure(Run run) throws Exception {
        int messages = run.scaled(250_000, 50_000);
        run.once(flavor -> trial(run, flavor, run.scaled(100_000, 10_000), false));

        Scorecard card = run.scorecard();
        card.section("one of four stops during %,d messages".formatted(messages));
        Pair<Result> healthy = run.once(flavor -> trial(run, flavor, messages, false));
        card.figure("p99 delay with nobody stuck, ms", healthy.map(Result::p99Millis));
        Pair<Result> stuck = run.once(flavor -> trial(run, flavor, messages, true));
        card.figure(
                "p99 delay of the others, ms",
                stuck.map(Result::p99Millis),
                Target.atMost(2 * healthy.ours().p99Millis(), "2x nobody stuck"));
        card.figure(
                "messages that the others got, % of theirs", stuck.map(Result::othersPercent), Target.atLeast(100, ""));
        card.figure("time to catch up afterwards, s", stuck.map(Result::catchUpSeconds));
        card.figure("messages per entry", stuck.map(Result::messagesPerEntry));
        card.order(Pair.sides(List.of(healthy, stuck))
                .map(side -> side.stream().map(Result::verdict).toList()));
    }

    private static Result trial(Run run, Flavor flavor, int messages, boolean stopOne) throws Exception {
        Recorder delayMicros = new Recorder(3);
        Handler timer = message -> delayMicros.recordValue(Math.max(0, Payload.nowMicros() - message.sentMicros()));
        try (Stage stage = new Stage(run, flavor, timer)) {
            BatchesOfTen traffic = stage.traffic();
            Optional<Stage.Stall> stall = stopOne ? Optional.of(stage.stopOne()) : Optional.empty();
            System.gc();
            delayMicros.reset();
            sendSteadily(traffic, messages);
            double othersPercent = stall.isPresent() ? stall.get().awaitOthers() : Double.NaN;
            long resumedNanos = System.nanoTime();
            Verdict verdict = stage.finish();
            double catchUpSeconds = (System.nanoTime() - resumedNanos) / 1e9;
            // Read only now, so that messages which came only after the stall count too.
            double p99Millis = delayMicros.getIntervalHistogram().getValueAtPercentile(99) / 1e3;
            return new Result(
                    othersPercent,
                    p99Millis,
                    catchUpSeconds,
                    (double) verdict.published() / traffic.entries(),
                    verdict);
        }
    }

    private static void sendSteadily(BatchesOfTen traffic, int messages) throws Exception {
        long total = traffic.checker().published() + messages;
        traffic.publisher().start(MESSAGES_PER_SECOND);
        Await.until(
                "the producer has sent its messages",
                Duration.ofMinutes(2),
                () -> traffic.checker().published() >= total);
        traffic.publisher().stop();
    }
}
