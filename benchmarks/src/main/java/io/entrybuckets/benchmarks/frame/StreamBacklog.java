package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import org.apache.pulsar.client.api.v5.ProducerBuilder;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;

/** A topic that is written once. Every round of both sides reads it on new subscriptions. */
public final class StreamBacklog implements AutoCloseable {

    /** A subscription that never reads, so that Pulsar keeps the log between rounds. */
    private static final String KEEPER = "keeper";

    private final Run run;
    private final String topic;
    private final Checker written;
    private int subscriptions;

    private StreamBacklog(Run run, String topic, Checker written) {
        this.run = run;
        this.topic = topic;
        this.written = written;
    }

    public static StreamBacklog write(Run run, Shape shape) throws Exception {
        return write(run, shape, producer -> producer);
    }

    public static StreamBacklog write(Run run, Shape shape, UnaryOperator<ProducerBuilder<byte[]>> packing)
            throws Exception {
        Standalone pulsar = run.pulsar();
        String topic = pulsar.createTopic(shape.segments(), shape.buckets());
        run.enable(topic);
        pulsar.topics().createSubscription(topic, KEEPER, ScalableSubscriptionType.STREAM);
        Checker written = new Checker(shape.keys());
        SplittableRandom random = new SplittableRandom(1);
        try (PulsarClient client = Flavor.STOCK.connect(pulsar);
                Publisher publisher = new Publisher(
                        packing.apply(Publisher.producer(client, topic)).create(), written)) {
            publisher
                    .payloadBytes(shape.payloadBytes())
                    .keys(() -> random.nextInt(shape.keys()))
                    .publish(shape.messages());
        }
        return new StreamBacklog(run, topic, written);
    }

    public String topic() {
        return topic;
    }

    public long messages() {
        return written.published();
    }

    /** Returns a checker that expects all of it. */
    public Checker newChecker() {
        return written.expectingTheSame();
    }

    public long entries() throws Exception {
        return run.pulsar().backlog(topic, KEEPER);
    }

    /** Has a new group empty it, whose members acknowledge every 1,000 messages. */
    public Round drain(Flavor flavor, int members) throws Exception {
        Checker checker = newChecker();
        String name = "round-" + ++subscriptions;
        StartingGate gate = StartingGate.shut(run.pulsar());
        try (Group group = new Group(run, flavor, topic, name, checker)) {
            for (int member = 0; member < members; member++) {
                group.join(AckPolicy.everyMessages(1_000), message -> {});
            }
            Round round = gate.race(checker);
            requireEvenShares(flavor, group.handled());
            return round;
        }
    }

    @Override
    public void close() throws Exception {
        run.pulsar().topics().deleteScalableTopic(topic, true);
    }

    /** A round in which a member had little to do did not measure a group of that size. */
    private void requireEvenShares(Flavor flavor, List<Long> shares) {
        if (shares.stream().anyMatch(share -> share < messages() / shares.size() / 2)) {
            throw new IllegalStateException("The " + flavor + " group had not formed: its members handled " + shares);
        }
    }
}
