package io.entrybuckets.benchmarks.admin;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Group;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.common.naming.TopicName;

/** Times our status route beside Pulsar's stats route, on one topic with a large group under traffic. */
public final class StatusTime implements Benchmark {
    private static final int BUCKETS_PER_SEGMENT = 4;
    private static final int KEYS = 20_000;
    private static final int MESSAGES_PER_SECOND = 500;

    private record Answer(double millis, int characters) {}

    @Override
    public List<String> parts() {
        return List.of("all");
    }

    @Override
    public void measure(Run run) throws Exception {
        int members = run.scaled(200, 20);
        int segments = run.scaled(64, 8);
        String topic = run.pulsar().createTopic(segments, BUCKETS_PER_SEGMENT);
        run.pulsar().enable(topic);
        Checker checker = new Checker(KEYS);
        try (PulsarClient client = Flavor.STOCK.connect(run.pulsar());
                Publisher publisher = Publisher.to(client, topic, checker);
                Group group = new Group(run, Flavor.OURS, topic, checker)) {
            for (int i = 0; i < members; i++) {
                group.join(AckPolicy.EACH, message -> {});
            }
            group.settle(publisher, KEYS);
            publisher.start(MESSAGES_PER_SECOND);
            TopicName name = TopicName.get(topic);
            Pair<String> paths = new Pair<>(
                    "/admin/v2/entry-buckets/" + name.getRestPath(),
                    "/admin/v2/scalable/" + name.getRestPath(false) + "/stats");
            Run.Trial<Answer> ask =
                    flavor -> ask(run.pulsar().broker(), flavor == Flavor.OURS ? paths.ours() : paths.stock());
            run.alternating(run.scaled(100, 5), ask);
            List<Pair<Answer>> rounds = run.alternating(run.scaled(200, 10), ask);
            publisher.stop();

            Scorecard card = run.scorecard();
            card.section("%d members on %d segments".formatted(members, segments));
            Pair<Double> median = Pair.median(rounds, Answer::millis);
            card.figure("median time to answer, ms", median, Target.atMostTimesStock(2, median));
            card.figure(
                    "slowest, ms",
                    Pair.sides(rounds)
                            .map(side -> side.stream()
                                    .mapToDouble(Answer::millis)
                                    .max()
                                    .orElseThrow()));
            card.figure("size of the answer, KB", Pair.median(rounds, answer -> answer.characters() / 1e3));
            card.order(new Pair<>(List.of(checker.awaitComplete()), List.of()));
        }
    }

    private static Answer ask(Broker broker, String path) throws Exception {
        long startNanos = System.nanoTime();
        HttpResponse<String> response = broker.http("GET", path);
        double millis = (double) (System.nanoTime() - startNanos) / 1e6;
        // An answer that leaves a segment out would be quick for the wrong reason.
        if (response.statusCode() != 200 || response.body().contains("\"error\"")) {
            throw new IOException(path + " gave " + response.statusCode() + ": " + response.body());
        }
        return new Answer(millis, response.body().length());
    }
}
