package io.entrybuckets.benchmarks.drain;

import io.entrybuckets.benchmarks.frame.Closer;
import io.entrybuckets.benchmarks.frame.Member;
import io.entrybuckets.benchmarks.frame.Round;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.StartingGate;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;

/** One segment of four buckets, written once. Every round of both sides reads it on a new subscription. */
final class StreamBacklog {
    private static final AckPolicy ACKS = AckPolicy.everyMessages(1_000);

    /** A subscription that never reads, so that Pulsar keeps the log between rounds. */
    private static final String KEEPER = "keeper";

    private final Standalone pulsar;
    private final String topic;
    private final Checker written;
    private int rounds;

    private StreamBacklog(Standalone pulsar, String topic, Checker written) {
        this.pulsar = pulsar;
        this.topic = topic;
        this.written = written;
    }

    static StreamBacklog write(Run run, int messages, int keys) throws Exception {
        Standalone pulsar = run.pulsar();
        String topic = pulsar.createTopic(1, 4);
        run.enable(topic);
        pulsar.topics().createSubscription(topic, KEEPER, ScalableSubscriptionType.STREAM);
        Checker written = new Checker(keys);
        SplittableRandom random = new SplittableRandom(1);
        try (PulsarClient client = Flavor.STOCK.connect(pulsar);
                Publisher publisher = Publisher.to(client, topic, written)) {
            publisher.keys(() -> random.nextInt(keys)).publish(messages);
        }
        return new StreamBacklog(pulsar, topic, written);
    }

    long entries() throws Exception {
        return pulsar.backlog(topic, KEEPER);
    }

    Round drain(Flavor flavor, int consumers) throws Exception {
        String subscription = "round-" + ++rounds;
        Checker checker = written.expectingTheSame();
        List<Checker.Tally> tallies = new ArrayList<>();
        StartingGate gate = StartingGate.shut(pulsar);
        try (Closer group = new Closer()) {
            for (int i = 0; i < consumers; i++) {
                Checker.Tally tally = checker.consumer("consumer-" + i);
                tallies.add(tally);
                group.add(new Member(tally.name(), flavor.connect(pulsar), tally))
                        .join(topic, subscription, ACKS);
            }
            Round round = gate.race(checker);
            requireEvenShares(flavor, tallies, checker.published());
            return round;
        }
    }

    /** A round in which a member had little to do did not measure a group of that size. */
    private static void requireEvenShares(Flavor flavor, List<Checker.Tally> tallies, long messages) {
        List<Long> shares = tallies.stream().map(Checker.Tally::handled).toList();
        if (shares.stream().anyMatch(share -> share < messages / tallies.size() / 2)) {
            throw new IllegalStateException("The " + flavor + " group had not formed: its members handled " + shares);
        }
    }
}
