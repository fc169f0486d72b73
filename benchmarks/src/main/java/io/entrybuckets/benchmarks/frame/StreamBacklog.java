package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;

/** A topic that is written once. Every round of both sides reads it on new subscriptions. */
public final class StreamBacklog implements AutoCloseable {

    /** Who reads it: so many subscriptions at once, of so many members each. */
    public record Readers(int subscriptions, int members, AckPolicy acks) {

        /** One subscription, whose members acknowledge every 1,000 messages. */
        public static Readers groupOf(int members) {
            return new Readers(1, members, AckPolicy.everyMessages(1_000));
        }
    }

    /** Looks at the outcome while the members are still connected. */
    public interface Inspection<T> {
        T after(Round round) throws Exception;
    }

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
        Standalone pulsar = run.pulsar();
        String topic = pulsar.createTopic(shape.segments(), shape.buckets());
        run.enable(topic);
        pulsar.topics().createSubscription(topic, KEEPER, ScalableSubscriptionType.STREAM);
        Checker written = new Checker(shape.keys());
        SplittableRandom random = new SplittableRandom(1);
        try (PulsarClient client = Flavor.STOCK.connect(pulsar);
                Publisher publisher = new Publisher(
                        shape.packing()
                                .configure(Publisher.producer(client, topic))
                                .create(),
                        written)) {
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

    public long entries() throws Exception {
        return run.pulsar().backlog(topic, KEEPER);
    }

    public Round drain(Flavor flavor, Readers readers) throws Exception {
        return drain(flavor, readers, round -> round);
    }

    public <T> T drain(Flavor flavor, Readers readers, Inspection<T> inspection) throws Exception {
        List<Checker> checkers = new ArrayList<>();
        List<Group> groups = new ArrayList<>();
        StartingGate gate = StartingGate.shut(run.pulsar());
        try (Closer names = new Closer();
                AutoCloseable members = () -> Closer.closeAtOnce(groups)) {
            for (int i = 0; i < readers.subscriptions(); i++) {
                String name = "round-" + ++subscriptions;
                checkers.add(written.expectingTheSame());
                groups.add(new Group(run, flavor, topic, name, checkers.get(i)));
                for (int member = 0; member < readers.members(); member++) {
                    groups.get(i).join(readers.acks(), message -> {});
                }
                names.add(() -> run.pulsar().topics().deleteSubscription(topic, name));
            }
            Round round = gate.race(checkers);
            groups.forEach(group -> requireEvenShares(flavor, group.handled()));
            return inspection.after(round);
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
