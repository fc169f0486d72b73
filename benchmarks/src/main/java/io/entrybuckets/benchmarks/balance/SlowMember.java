package io.entrybuckets.benchmarks.balance;

import io.entrybuckets.benchmarks.frame.Group;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Sleeper;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Verdict;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.jspecify.annotations.Nullable;

/** Steady traffic that three members can handle together, though one is ten times slower than the other two. */
final class SlowMember {
    private static final int KEYS = 1_000;
    private static final Duration FAST = Duration.ofMillis(1);
    private static final Duration SLOW = FAST.multipliedBy(10);
    private static final double LOAD = 0.7;
    private static final Duration LEVEL = Duration.ofSeconds(1);
    private static final int LEVEL_LIMIT_SECONDS = 15;
    private static final int WATCH_SECONDS = 10;

    private record Result(double loadPercent, double slowPercent, LagAndMoves history, Verdict verdict) {
        double levelSeconds() {
            return history.levelFrom(LEVEL).stream().asDoubleStream().findAny().orElse(Double.NaN);
        }

        double movesOnceLevel() {
            OptionalInt from = history.levelFrom(LEVEL);
            return from.isPresent() ? history.moves(from.getAsInt(), from.getAsInt() + WATCH_SECONDS) : Double.NaN;
        }
    }

    private final Sleeper fast = new Sleeper(FAST);
    private final Sleeper slow = new Sleeper(SLOW);

    /** Null while the group forms, when the handlers do nothing. */
    private volatile @Nullable LagAndMoves history;

    private volatile boolean sleeping;
    private volatile String slowName = "";

    private SlowMember() {}

    static void measure(Run run) throws Exception {
        int seconds = run.scaled(LEVEL_LIMIT_SECONDS + WATCH_SECONDS + 2, 10);
        int rate = (int) (LOAD * (2 * capacityOf(FAST) + capacityOf(SLOW)));
        Scorecard card = run.scorecard();
        card.section("one slow consumer of three, %,d messages a second".formatted(rate));
        Pair<Result> result = run.once(flavor -> new SlowMember().trial(run, flavor, rate, seconds));
        card.figure("traffic, % of the capacity in this run", result.map(Result::loadPercent));
        card.figure("keys of the slow consumer at first, %", result.map(Result::slowPercent));
        for (int second = 10; second <= seconds; second += 10) {
            int at = second;
            card.figure(
                    "lag after %d s, s".formatted(at),
                    result.map(side -> side.history().lagSecondsAt(at)));
        }
        card.figure(
                "time until the lag stays within 1 s, s",
                result.map(Result::levelSeconds),
                Target.atMost(LEVEL_LIMIT_SECONDS, ""));
        card.figure(
                "keys moved in the %d s after that".formatted(WATCH_SECONDS),
                result.map(Result::movesOnceLevel),
                Target.zero());
        card.figure(
                "time of the last move, s", result.map(side -> side.history().lastMoveSeconds()));
        card.figure(
                "keys moved in the whole run", result.map(side -> side.history().moves(0, seconds)));
        card.order(result.map(side -> List.of(side.verdict())));
    }

    private static double capacityOf(Duration handlerTime) {
        Sleeper sleeper = new Sleeper(handlerTime);
        for (long i = Duration.ofSeconds(1).dividedBy(handlerTime); i > 0; i--) {
            sleeper.sleep();
        }
        return sleeper.capacity();
    }

    private Result trial(Run run, Flavor flavor, int rate, int seconds) throws Exception {
        String topic = run.pulsar().createTopic(1, 4);
        run.enable(topic);
        Checker checker = new Checker(KEYS);
        try (PulsarClient client = Flavor.STOCK.connect(run.pulsar());
                Publisher publisher = Publisher.to(client, topic, checker);
                Group group = new Group(run, flavor, topic, checker)) {
            List<String> names = List.of(join(group), join(group), join(group));
            group.settle(publisher, KEYS);
            List<String> holders = group.holders();
            // One member of three has two buckets. Making that one slow would be stock's worse case.
            slowName = Collections.min(names, Comparator.comparingInt(name -> Collections.frequency(holders, name)));

            LagAndMoves recorded = new LagAndMoves(holders, Payload.nowMicros(), seconds);
            history = recorded;
            sleeping = true;
            publisher.start(rate);
            Thread.sleep(Duration.ofSeconds(seconds).toMillis());
            // The record ends here. What is left is handled at full speed, to learn how long it had waited.
            sleeping = false;
            publisher.stop();
            Verdict verdict = checker.awaitComplete();
            return new Result(
                    100 * rate / (2 * fast.capacity() + slow.capacity()),
                    100.0 * Collections.frequency(holders, slowName) / KEYS,
                    recorded,
                    verdict);
        }
    }

    private String join(Group group) throws Exception {
        String name = group.nextName();
        group.join(AckPolicy.EACH, message -> {
            LagAndMoves recorded = history;
            if (recorded != null) {
                recorded.record(name, message, Payload.nowMicros());
            }
            if (sleeping) {
                Sleeper sleeper = name.equals(slowName) ? slow : fast;
                sleeper.sleep();
            }
        });
        return name;
    }
}
