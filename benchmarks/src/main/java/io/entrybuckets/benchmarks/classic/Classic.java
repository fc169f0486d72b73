package io.entrybuckets.benchmarks.classic;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.PulsarVersion;
import io.entrybuckets.testkit.Setup;
import java.util.List;
import java.util.Map;
import org.apache.pulsar.client.api.CompressionType;

/** Publishes a backlog to a classic topic on Pulsar 4.2 and drains it, in each of the ways that keep key order. */
public final class Classic implements Benchmark {
    private static final Map<Side, Double> SPEED_UPS = Map.of(Side.HELPER, 6.0, Side.UNCHANGED, 3.0);

    /** Key_Shared gets this many times fewer messages, so that a round of each side lasts about as long. */
    private static final int KEY_SHARED_DIVISOR = 20;

    @Override
    public List<String> parts() {
        return List.of("all");
    }

    @Override
    public void configure(Setup<?> broker) {
        broker.version(PulsarVersion.V4);
    }

    @Override
    public void measure(Run run) throws Exception {
        int messages = run.scaled(1_200_000, 200_000);
        Results results = Results.of(
                List.of(Side.UNBATCHED, Side.KEY_BASED, Side.HELPER, Side.UNCHANGED),
                run.scaled(1, 0),
                1,
                side -> side.measure(
                        run, side.isSlow() ? messages / KEY_SHARED_DIVISOR : messages, 4, CompressionType.NONE));
        Table table = new Table(run.scorecard(), results);
        table.show(Side.UNBATCHED);
        table.show(Side.KEY_BASED);
        table.compare(Side.HELPER);
        table.compare(Side.UNCHANGED);
    }

    private record Table(Scorecard card, Results results) {
        void show(Side side) {
            card.section(side.label);
            card.stockFigure("published per second", results.median(side, Side.Result::publishedPerSecond));
            card.stockFigure("drained per second", results.median(side, Side.Result::drainedPerSecond));
            card.stockFigure("messages per entry", results.median(side, Side.Result::messagesPerEntry));
        }

        /** The stock column has, in each row, the better of the two Key_Shared sides. */
        void compare(Side side) {
            card.section(side.label);
            double speedUp = requireNonNull(SPEED_UPS.get(side));
            card.figure("published per second", results.besideTheHigher(side, Side.Result::publishedPerSecond));
            card.figure("drained per second", results.besideTheHigher(side, Side.Result::drainedPerSecond));
            Pair<Double> both = results.besideTheHigher(side, Side.Result::bothPerSecond);
            card.figure("published and then drained, per second", both, Target.atLeastTimesStock(speedUp, both));
            card.figure("messages per entry", results.besideTheHigher(side, Side.Result::messagesPerEntry));
            results.checkOrder(card, side);
        }
    }
}
