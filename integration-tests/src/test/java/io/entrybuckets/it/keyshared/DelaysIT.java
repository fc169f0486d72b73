package io.entrybuckets.it.keyshared;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.it.BothVersions;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.common.policies.data.DelayedDeliveryPolicies;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On a subscription that serves stock consumers, a message waits for its time, and later ones pass it. */
@BothVersions
@ExtendWith(SharedBroker.class)
class DelaysIT {
    private static final int DELAYED = 2_000;

    @Test
    void stockConsumerGetsEachOnceAndNoneEarlyThroughAnUnload(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            Consumer<byte[]> consumer = team.consumer("a").subscribe();
            Producer<byte[]> producer = team.own(team.producer().create());
            producer.newMessage()
                    .key("k")
                    .value("-1".getBytes(UTF_8))
                    .deliverAfter(1, TimeUnit.DAYS)
                    .send();
            producer.newMessage().key("k").value("-2".getBytes(UTF_8)).send();
            Message<byte[]> passing = Team.next(consumer);
            assertThat(Team.numberOf(passing)).isEqualTo(-2);
            consumer.acknowledge(passing);
            await().atMost(Team.PATIENCE)
                    .until(() ->
                            team.stats().getMsgDelayed() == 1 && team.stats().getMsgBacklog() == 1);
            consumer.close();
            long dueAtMillis = sendDelayed(producer);
            pulsar.unload(team.topic, 0);

            Consumer<byte[]> next = team.own(team.consumer("b").subscribe());
            Set<Integer> numbers = new HashSet<>();
            for (int n = 0; n < DELAYED; n++) {
                Message<byte[]> message = Team.next(next);
                assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(dueAtMillis);
                numbers.add(Team.numberOf(message));
                next.acknowledge(message);
            }
            assertThat(numbers).hasSize(DELAYED).allMatch(n -> n >= 0);
            await().atMost(Team.PATIENCE)
                    .until(() ->
                            team.stats().getMsgDelayed() == 1 && team.stats().getMsgBacklog() == 1);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void messageThatWaitsComesOnceTheTopicAllowsNoDelays(boolean toAMember, Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            BlockingQueue<String> got = new LinkedBlockingQueue<>();
            team.own(
                    toAMember
                            ? EntryBuckets.keyed(Worker.consumer(team.ourClient(), team.topic, Team.SUBSCRIPTION))
                                    .process(1, message -> got.add(new String(message.value(), UTF_8)))
                            : team.consumer("a")
                                    .messageListener((consumer, message) -> {
                                        got.add(new String(message.getData(), UTF_8));
                                        consumer.acknowledgeAsync(message);
                                    })
                                    .subscribe());
            var producer = team.own(team.producer().create());
            producer.newMessage()
                    .key("k")
                    .value("waits".getBytes(UTF_8))
                    .deliverAfter(7, TimeUnit.DAYS)
                    .send();
            producer.newMessage().key("k").value("passes".getBytes(UTF_8)).send();
            await().atMost(Team.PATIENCE)
                    .until(() ->
                            team.stats().getMsgDelayed() == 1 && team.stats().getMsgBacklog() == 1);

            pulsar.admin()
                    .namespaces()
                    .setDelayedDeliveryMessages(
                            team.namespace,
                            DelayedDeliveryPolicies.builder()
                                    .tickTime(1_000)
                                    .active(false)
                                    .build());
            pulsar.unload(team.topic, 0);

            team.awaitNoBacklog();
            assertThat(got).containsExactly("passes", "waits");
        }
    }

    @Test
    void ourProcessorWaitsTooAndRetriesADelayedMessageAlone(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            Map<Integer, List<Long>> calls = new ConcurrentHashMap<>();
            var ours = team.ourClient();
            team.own(EntryBuckets.keyed(Worker.consumer(ours, team.topic, Team.SUBSCRIPTION))
                    .process(8, message -> {
                        int number = Integer.parseInt(new String(message.value(), UTF_8));
                        List<Long> times = calls.computeIfAbsent(number, first -> new CopyOnWriteArrayList<>());
                        times.add(System.currentTimeMillis());
                        if (number == 7 && times.size() < 3) {
                            throw new IOException("not yet");
                        }
                    }));

            long dueAtMillis = sendDelayed(team.own(team.producer().create()));

            team.awaitNoBacklog();
            assertThat(calls)
                    .hasSize(DELAYED)
                    .allSatisfy((number, times) ->
                            assertThat(times).hasSize(number == 7 ? 3 : 1).allMatch(time -> time >= dueAtMillis));
        }
    }

    /** Returns when they are due. */
    private static long sendDelayed(Producer<byte[]> producer) throws Exception {
        long dueAtMillis = System.currentTimeMillis() + 3_000;
        CompletableFuture.allOf(IntStream.range(0, DELAYED)
                        .mapToObj(n -> producer.newMessage()
                                .key("k" + n % 100)
                                .value(("" + n).getBytes(UTF_8))
                                .deliverAt(dueAtMillis)
                                .sendAsync())
                        .toArray(CompletableFuture<?>[]::new))
                .get();
        return dueAtMillis;
    }
}
