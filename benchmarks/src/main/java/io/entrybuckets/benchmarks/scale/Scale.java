package io.entrybuckets.benchmarks.scale;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Footprint;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Rounds;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Shape;
import io.entrybuckets.benchmarks.frame.StreamBacklog;
import io.entrybuckets.benchmarks.frame.StreamBacklog.Readers;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.Setup;
import java.util.List;
import java.util.stream.Stream;

/** The same drain with ten times the keys, backlog, buckets or subscriptions; and subscriptions that do nothing. */
public final class Scale implements Benchmark {

    private static final int FACTOR = 10;

    /** What counts as no growth, given how much rounds swing. */
    private static final double SLACK = 1.25;

    private static final Readers GROUP = Readers.groupOf(2);

    private record Size(Rounds rounds, Pair<Double> heapKilobytes) {
        Pair<Double> nanosPerMessage() {
            return rounds.median(round -> 1e9 / round.messagesPerSecond());
        }
    }

    @Override
    public List<String> parts() {
        return List.of("keys", "backlog", "buckets", "subscriptions", "idle");
    }

    @Override
    public void configure(Setup<?> broker) {
        IdleSubscriptions.configure(broker);
    }

    @Override
    public void measure(Run run) throws Exception {
        Shape shape = Shape.of(run.scaled(400_000, 20_000)).withKeys(10_000);
        if (Stream.of("keys", "backlog", "buckets", "subscriptions").anyMatch(run::includes)) {
            // A JVM that is cold for the base would flatter every growth.
            try (StreamBacklog warmUp = StreamBacklog.write(run, Shape.of(FACTOR * shape.messages()))) {
                run.alternating(run.scaled(2, 0), flavor -> warmUp.drain(flavor, GROUP));
            }
            Size base = measure(run, shape, GROUP);
            grow(run, "keys", base, shape.withKeys(FACTOR * shape.keys()), GROUP, SLACK);
            grow(run, "backlog", base, Shape.of(FACTOR * shape.messages()).withKeys(shape.keys()), GROUP, SLACK);
            grow(run, "buckets", base, shape.withLayout(1, FACTOR * shape.buckets()), GROUP, FACTOR);
            grow(run, "subscriptions", base, shape, new Readers(FACTOR, GROUP.members(), GROUP.acks()), FACTOR);
        }
        if (run.includes("idle")) {
            IdleSubscriptions.measure(run);
        }
    }

    /** Where time per message grows for stock too, as it does when more buckets make smaller entries, the job needs it. */
    private static void grow(Run run, String part, Size base, Shape shape, Readers readers, double heapGrowth)
            throws Exception {
        if (!run.includes(part)) {
            return;
        }
        Size large = measure(run, shape, readers);
        Scorecard card = run.scorecard();
        card.section("ten times the " + part);
        Pair<Double> time = growth(base.nanosPerMessage(), large.nanosPerMessage());
        card.figure("ns per message, before", base.nanosPerMessage());
        card.figure("ns per message, after", large.nanosPerMessage());
        card.spread(large.rounds().measured(), round -> 1e9 / round.messagesPerSecond());
        card.figure(
                "growth of the time", time, Target.atMost(SLACK * Math.max(1, time.stock()), "1.25x none, or stock's"));
        card.figure("live heap before, KB", base.heapKilobytes());
        card.figure("live heap after, KB", large.heapKilobytes());
        card.figure(
                "growth of the heap",
                growth(base.heapKilobytes(), large.heapKilobytes()),
                Target.atMost(heapGrowth, ""));
        large.rounds().checkOrder(card);
    }

    private static Size measure(Run run, Shape shape, Readers readers) throws Exception {
        try (StreamBacklog backlog = StreamBacklog.write(run, shape)) {
            Pair<Double> heap = run.once(flavor -> backlog.drain(
                    flavor,
                    readers,
                    round -> (double) Footprint.of(run.pulsar().broker())
                                    .dispatch()
                                    .heapBytes()
                            / 1024));
            return new Size(
                    new Rounds(run.alternating(run.scaled(5, 1), flavor -> backlog.drain(flavor, readers)), 0), heap);
        }
    }

    private static Pair<Double> growth(Pair<Double> before, Pair<Double> after) {
        return new Pair<>(after.ours() / before.ours(), after.stock() / before.stock());
    }
}
