package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.Collections;
import java.util.regex.Pattern;
import org.apache.pulsar.client.api.Producer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class WindowMemoryIT {
    private static final int MESSAGES = 600;
    private static final byte[] LARGE = new byte[200_000];

    /** The broker shows its memory only by whole chunks of its pools. The large messages come to 120 MB. */
    private static final double SLACK_BYTES = 32e6;

    private static final Pattern DIRECT = Pattern.compile("(?m)^jvm_memory_direct_bytes_used\\S* (\\S+)");

    /** Its own, since the measure is of a whole broker, and load balancing would relieve the stuck member. */
    @AutoClose
    private final Standalone pulsar;

    WindowMemoryIT() throws Exception {
        pulsar = Standalone.builder()
                .setting("entryBucketsLoadBalancing", false)
                // Pulsar's own cache holds those buffers too, by default for seconds: the faster the traffic, the more.
                .setting("managedLedgerCacheEvictionTimeThresholdMillis", 20)
                .start();
    }

    @BothVersions
    @Test
    void smallEntriesInTheWindowDoNotHoldTheBuffersThatTheyCameIn() throws Exception {
        String topic = pulsar.createClassicTopic(0);
        String otherTopic = pulsar.createClassicTopic(0);
        pulsar.enable(topic);
        Pattern window = Pattern.compile(
                "(?m)^pulsar_entry_buckets_window_bytes\\{.*\"" + Pattern.quote(topic) + "\".*\\} (\\S+)");
        try (Group group = new Group(pulsar, topic)) {
            group.join("well");
            Worker stuck = group.joinPaused("stuck");
            var ranges = group.awaitOwners(0, "Key_Shared", "well", "stuck").members();
            int wellKey = Collections.min(Group.keysIn(ranges.get("well")));
            int stuckKey = Collections.min(Group.keysIn(ranges.get("stuck")));
            Producer<byte[]> small =
                    group.own(group.classicProducer().enableBatching(false).create());
            Producer<byte[]> large = group.own(group.classicClient()
                    .newProducer()
                    .topic(otherTopic)
                    .enableBatching(false)
                    .create());

            // While nobody is behind the window keeps nothing, and the pools grow to what this traffic takes.
            sendBetweenLargeOnes(group, wellKey, small, large);
            double before = pulsar.broker().sumOfMetrics(DIRECT);
            // Just more than the member prefetches: one that is far behind falls out of the window.
            await().atMost(Group.PATIENCE).pollInterval(Duration.ofMillis(1)).until(() -> {
                send(group, stuckKey, LARGE.length, small);
                return pulsar.broker().sumOfMetrics(window) > LARGE.length;
            });
            sendBetweenLargeOnes(group, wellKey, small, large);

            assertThat(pulsar.broker().sumOfMetrics(DIRECT) - before).isLessThan(SLACK_BYTES);
            assertThat(pulsar.broker().sumOfMetrics(window))
                    .isBetween(LARGE.length + MESSAGES * 100.0, (double) (2 << 20));
            stuck.resume();
            group.checker.awaitComplete(Group.PATIENCE).assertExactlyOnce();
        }
    }

    private static void sendBetweenLargeOnes(Group group, int key, Producer<byte[]> small, Producer<byte[]> large)
            throws Exception {
        long handled = group.tally("well").handled();
        for (int i = 0; i < MESSAGES; i++) {
            // The two travel together, and only one pair at a time, so that none pile up in the broker.
            var stored = large.sendAsync(LARGE);
            send(group, key, 100, small);
            stored.get();
        }
        await().atMost(Group.PATIENCE).until(() -> group.tally("well").handled() == handled + MESSAGES);
    }

    private static void send(Group group, int key, int bytes, Producer<byte[]> producer) throws Exception {
        producer.newMessage()
                .key(Payload.keyName(key))
                .value(new Payload(key, group.checker.publish(key), 0).encode(bytes))
                .send();
    }
}
