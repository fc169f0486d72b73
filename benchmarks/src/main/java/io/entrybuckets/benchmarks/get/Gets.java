package io.entrybuckets.benchmarks.get;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.client.Consistency;
import io.entrybuckets.testkit.Setup;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.pulsar.client.api.v5.Producer;

/** Each table's second column is the peer that its title names. */
public final class Gets implements Benchmark {
    private static final int KEYS = 100_000;
    private static final int BATCH = 100;

    private interface Call {
        void with(Random random) throws Exception;
    }

    @Override
    public List<String> parts() {
        return List.of("latency");
    }

    @Override
    public void configure(Setup<?> broker) {
        broker.setting("defaultRetentionTimeInMinutes", -1).setting("defaultRetentionSizeInMB", -1);
    }

    @Override
    public void measure(Run run) throws Exception {
        latency(run);
    }

    private static Table filled(Run run, String topic, int keys) throws Exception {
        Table table = new Table(run.pulsar(), topic);
        table.fill(keys, BATCH);
        return table;
    }

    /** On a classic topic, since Pulsar cannot get a message of any other. */
    private static void latency(Run run) throws Exception {
        try (Table table = filled(run, run.pulsar().createClassicTopic(0), KEYS);
                Producer<byte[]> producer = table.producer(1)) {
            var topics = run.pulsar().admin().topics();
            var stats = topics.getInternalStats(table.topic);
            long ledger = stats.ledgers.get(0).ledgerId;
            List<Double> p50 = medianMicros(
                    run,
                    List.of(
                            random -> table.get(random.nextInt(KEYS), Consistency.eventual()),
                            random ->
                                    topics.getMessagesById(table.topic, ledger, random.nextLong(stats.numberOfEntries)),
                            random -> producer.newMessage()
                                    .key("other")
                                    .value(Table.VALUE)
                                    .send(),
                            random -> table.get(random.nextInt(KEYS), Consistency.linearizable())));
            Pair<Double> eventual = new Pair<>(p50.get(0), p50.get(1));
            run.scorecard().section("An indexed get, beside getMessageById");
            run.scorecard().figure("eventual, p50 in microseconds", eventual, Target.atMostTimesStock(1, eventual));
            run.scorecard().section("A linearizable get, beside a get and a publish");
            run.scorecard().stockFigure("one publish, p50 in microseconds", p50.get(2));
            compare(run, "linearizable, p50 in microseconds", new Pair<>(p50.get(3), p50.get(0) + p50.get(2)), 1.2);
        }
    }

    /** The calls take turns in a random order, one at a time. The first half is not counted. */
    private static List<Double> medianMicros(Run run, List<Call> calls) throws Exception {
        int turns = run.scaled(3_000, 200);
        Random random = new Random(1);
        List<Call> order = new ArrayList<>(calls);
        Map<Call, List<Long>> nanos = new HashMap<>();
        for (int turn = 0; turn < turns; turn++) {
            Collections.shuffle(order, random);
            for (Call call : order) {
                long start = System.nanoTime();
                call.with(random);
                nanos.computeIfAbsent(call, first -> new ArrayList<>()).add(System.nanoTime() - start);
            }
        }
        return calls.stream()
                .map(call ->
                        Pair.medianOf(requireNonNull(nanos.get(call)).subList(turns / 2, turns), each -> each / 1e3))
                .toList();
    }

    private static void compare(Run run, String label, Pair<Double> figure, double factor) {
        run.scorecard().figure(label, figure, Target.atMost(factor * figure.stock(), factor + "x its peer"));
    }
}
