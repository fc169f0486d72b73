package io.entrybuckets.benchmarks.links;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Member;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Reading;
import io.entrybuckets.benchmarks.frame.Round;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Shape;
import io.entrybuckets.benchmarks.frame.StreamBacklog;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Relay;
import io.entrybuckets.testkit.Setup;
import java.time.Duration;
import java.util.List;
import org.apache.pulsar.client.api.v5.config.BatchingPolicy;
import org.apache.pulsar.client.api.v5.config.ChunkingPolicy;

/** One consumer empties a backlog through a relay that is far away, or slow. */
public final class Links implements Benchmark {
    /** On the slow link both sides wait for the same bytes, so they can only be level. */
    private static final double LEVEL = 1.05;

    private static final int SLOW_BYTES_PER_SECOND = 1_000_000;

    private int subscriptions;

    @Override
    public List<String> parts() {
        return List.of("small", "chunked", "slow");
    }

    @Override
    public void configure(Setup<?> broker) {
        broker.relayed();
    }

    @Override
    public void measure(Run run) throws Exception {
        if (run.includes("small")) {
            far(run, "100 B", StreamBacklog.write(run, Shape.of(run.scaled(500_000, 50_000))));
        }
        if (run.includes("chunked")) {
            ChunkingPolicy chunks =
                    ChunkingPolicy.builder().enabled(true).chunkSize(1 << 20).build();
            far(
                    run,
                    "6 MB in chunks",
                    StreamBacklog.write(
                            run,
                            Shape.of(10).withPayloadBytes(6_000_000),
                            producer -> producer.batchingPolicy(BatchingPolicy.ofDisabled())
                                    .chunkingPolicy(chunks)));
        }
        if (run.includes("slow")) {
            StreamBacklog backlog = StreamBacklog.write(
                    run, Shape.of(run.scaled(1_000, 100)).withLayout(32, 1).withPayloadBytes(20_000));
            run.pulsar().broker().relay().limit(SLOW_BYTES_PER_SECOND);
            compare(run, "20 KB on 32 segments, at 1 MB a second", backlog, LEVEL);
        }
    }

    private void far(Run run, String what, StreamBacklog backlog) throws Exception {
        Relay relay = run.pulsar().broker().relay();
        // To warm up.
        run.once(flavor -> trial(run, flavor, backlog));
        for (int millis : List.of(20, 100)) {
            relay.latency(Duration.ofMillis(millis));
            compare(run, what + ", " + millis + " ms each way", backlog, 1);
        }
        relay.latency(Duration.ZERO);
    }

    private void compare(Run run, String title, StreamBacklog backlog, double factor) throws Exception {
        Pair<Round> round = run.once(flavor -> trial(run, flavor, backlog));
        Pair<Double> seconds = round.map(Round::seconds);
        run.scorecard().section(title);
        run.scorecard().figure("time, s", seconds, Target.atMostTimesStock(factor, seconds));
        run.scorecard().order(round.map(side -> List.of(side.verdict())));
    }

    private Round trial(Run run, Flavor flavor, StreamBacklog backlog) throws Exception {
        Checker checker = backlog.newChecker();
        try (Member member = new Member("member", flavor.connect(run.pulsar()), checker.consumer("member"))) {
            // Before the subscribe, during which either side may already prefetch.
            Reading start = Reading.now(run.pulsar(), checker);
            member.join(backlog.topic(), "round-" + ++subscriptions, AckPolicy.everyMessages(1_000));
            checker.awaitComplete(Duration.ofMinutes(2));
            return Reading.now(run.pulsar(), checker).since(start, checker);
        }
    }
}
