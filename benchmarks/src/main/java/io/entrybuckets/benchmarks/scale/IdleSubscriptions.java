package io.entrybuckets.benchmarks.scale;

import io.entrybuckets.benchmarks.frame.Footprint;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Setup;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;

/** Many subscriptions of one member each, which have acknowledged all there is. */
final class IdleSubscriptions {

    private static final int KEYS = 100;

    /** Entries added to a ledger, and values put in the metadata store. */
    private static final Pattern WRITES = Pattern.compile(
            "(?m)^(?:\\S*bookkeeper_client\\S*_ADD_ENTRY_count\\{|pulsar_metadata_store_ops_latency_ms_count\\{.*type=\"put\").*} (\\S+)");

    private record Cost(double kilobytes, double allKilobytes, double writesWhileBusy, double writesWhileIdle) {}

    private IdleSubscriptions() {}

    /** Pulsar's load reports, of the broker and of each segment, are writes that no subscription causes. */
    static void configure(Setup<?> broker) {
        broker.setting("bookkeeperClientExposeStatsToPrometheus", true)
                .setting("loadBalancerEnabled", false)
                .setting("scalableTopicLoadReportIntervalSeconds", 0);
    }

    static void measure(Run run) throws Exception {
        int subscriptions = run.scaled(200, 20);
        Pair<Cost> cost = run.once(flavor -> trial(run, flavor, subscriptions));
        Scorecard card = run.scorecard();
        card.section(subscriptions + " idle subscriptions");
        card.figure("live heap of dispatch, KB each", cost.map(Cost::kilobytes), Target.atMost(20, ""));
        card.figure("with Pulsar's cursor and consumers, KB each", cost.map(Cost::allKilobytes));
        card.figure(
                "storage writes until they are idle",
                cost.map(Cost::writesWhileBusy),
                Target.atLeast(subscriptions, "else not counted"));
        card.figure("storage writes in the next 30 s", cost.map(Cost::writesWhileIdle), Target.zero());
    }

    private static Cost trial(Run run, Flavor flavor, int subscriptions) throws Exception {
        Standalone pulsar = run.pulsar();
        Broker broker = pulsar.broker();
        String topic = pulsar.createTopic(1, 4);
        run.enable(topic);
        Checker written = new Checker(KEYS);
        List<Worker> workers = new ArrayList<>();
        try (AutoCloseable deletion = () -> pulsar.topics().deleteScalableTopic(topic, true);
                PulsarClient client = flavor.connect(pulsar);
                Publisher publisher = Publisher.to(client, topic, written);
                AutoCloseable members = () -> Closer.closeAtOnce(workers)) {
            pulsar.topics().createSubscription(topic, "keeper", ScalableSubscriptionType.STREAM);
            publisher.publish(KEYS);
            Footprint before = Footprint.of(broker);
            double writesBefore = writes(broker);
            for (int i = 0; i < subscriptions; i++) {
                Checker checker = written.expectingTheSame();
                workers.add(Worker.start(
                        Worker.consumer(client, topic, "idle-" + i).subscribe(), checker.consumer("member")));
                checker.awaitComplete().assertCompleteAndOrdered();
                workers.get(i).pause();
            }
            // For the last acknowledgements to be stored.
            Thread.sleep(Duration.ofSeconds(3).toMillis());
            Footprint after = Footprint.of(broker);
            double writesWhenIdle = writes(broker);
            Thread.sleep(Duration.ofSeconds(run.scaled(30, 3)).toMillis());
            double dispatch =
                    (double) (after.dispatch().heapBytes() - before.dispatch().heapBytes());
            double rest = (double) (after.rest().heapBytes() - before.rest().heapBytes());
            return new Cost(
                    dispatch / 1024 / subscriptions,
                    (dispatch + rest) / 1024 / subscriptions,
                    writesWhenIdle - writesBefore,
                    writes(broker) - writesWhenIdle);
        }
    }

    private static double writes(Broker broker) throws Exception {
        return broker.sumOfMetrics(WRITES);
    }
}
