package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Child;
import io.entrybuckets.testkit.Cluster;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Worker;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The cluster's faults work as they say, on brokers without the NAR, so a failure here is the testkit's. */
@Tag("slow")
class ClusterTestkitIT {
    @Test
    void messagesOutliveAMoveAndAKillOfEveryProcess() throws Exception {
        Checker checker = new Checker(100);
        try (Cluster cluster = Cluster.builder().withNar(false).start();
                PulsarClient client = Flavor.STOCK.connect(cluster)) {
            String topic = cluster.createTopic(2, 4);
            cluster.topics().createSubscription(topic, "sub", ScalableSubscriptionType.STREAM);
            try (Publisher publisher = Publisher.to(client, topic, checker)) {
                publisher.publish(100);
                Broker second = cluster.other(cluster.owner(topic, 0));
                cluster.move(topic, 0, second);
                publisher.publish(100);
                cluster.unload(topic, 1);
                publisher.publish(100);

                second.kill();
                publisher.publish(100);
                assertThat(cluster.owner(topic, 0)).isEqualTo(cluster.other(second));
                second.start();

                for (Child store : new Child[] {cluster.bookie(), cluster.zooKeeper()}) {
                    store.kill();
                    store.start();
                    publisher.publish(100);
                }
            }
            try (Worker worker =
                    Worker.paused(Worker.consumer(client, topic, "sub").subscribe(), checker.consumer("reader"))) {
                worker.resume();
                checker.awaitComplete().assertExactlyOnce();
            }
        }
    }
}
