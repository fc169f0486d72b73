package io.entrybuckets.it.keyshared;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.it.BothVersions;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.testkit.KeySharedWorker;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The last stock consumer leaves with gaps in what it has acknowledged. Whoever comes next gets the gaps, and nothing else. */
@BothVersions
@ExtendWith(SharedBroker.class)
class TakeOverIT {
    private static final int MESSAGES = 20_000;

    /** One of them stands for no key. */
    private static final int KEYS = 101;

    enum Then {
        MEMBER_TAKES_THEM,
        TOPIC_IS_UNLOADED,
        STOCK_CONSUMER_COMES_BACK
    }

    @ParameterizedTest
    @EnumSource
    void onlyWhatItLeftComesAgain(Then then, Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            List<Consumer<byte[]>> stock = List.of(subscribe(team, team.client), subscribe(team, team.client));
            send(team, MESSAGES);
            stock.get(1).close();
            for (var message : Team.next(stock.get(0), MESSAGES).entrySet()) {
                if (!isLeft(message.getKey())) {
                    stock.get(0).acknowledgeAsync(message.getValue());
                }
            }
            stock.get(0).close();
            StreamConsumer<byte[]> member = join(team);
            List<Integer> left = IntStream.range(0, MESSAGES)
                    .filter(TakeOverIT::isLeft)
                    .boxed()
                    .toList();

            List<Integer> got = take(member, 10);
            if (then == Then.TOPIC_IS_UNLOADED) {
                member.close();
                pulsar.unload(team.topic, 0);
                member = join(team);
            }
            if (then == Then.STOCK_CONSUMER_COMES_BACK) {
                member.close();
                Consumer<byte[]> back = subscribe(team, team.client);
                while (got.size() < left.size()) {
                    Message<byte[]> message = Team.next(back);
                    got.add(Team.numberOf(message));
                    back.acknowledgeAsync(message);
                }
            } else {
                got.addAll(take(member, left.size() - got.size()));
            }

            assertThat(got.stream().sorted().toList()).isEqualTo(left);
            assertThat(got.stream()
                            .filter(number -> number % KEYS != 0)
                            .collect(Collectors.groupingBy(number -> number % KEYS))
                            .values())
                    .allSatisfy(ofKey -> assertThat(ofKey).isSorted());
            team.awaitNoBacklog();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void memberWaitsForATransactionThatItLeftOpen(boolean commits, Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            PulsarClient client = team.transactionalClient();
            Consumer<byte[]> stock = subscribe(team, client);
            sendDelayed(team, 4, 500);
            send(team, 4);
            SortedMap<Integer, Message<byte[]>> messages = Team.next(stock, 5);
            var transaction = client.newTransaction().build().get();
            for (int number : List.of(0, 2, 4)) {
                stock.acknowledgeAsync(messages.get(number).getMessageId(), transaction)
                        .get();
            }
            stock.close();
            StreamConsumer<byte[]> member = join(team);
            assertThat(member.receive(Duration.ofSeconds(1))).isNull();
            awaitReason(team, "k2", "HANDOVER");

            (commits ? transaction.commit() : transaction.abort()).get();

            List<Integer> expected = commits ? List.of(1, 3) : List.of(0, 1, 2, 3, 4);
            assertThat(take(member, expected.size())).containsExactlyInAnyOrderElementsOf(expected);
            team.awaitNoBacklog();
            awaitReason(team, "k2", "FLOWING");
        }
    }

    @Test
    void peekNamesTheMessageThatAMemberHoldsAndNoneThatWasOmitted(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            Consumer<byte[]> stock = subscribe(team, team.client);
            team.sendBatch(0, 6);
            for (Message<byte[]> message : Team.next(stock, 6).subMap(1, 5).values()) {
                stock.acknowledgeAsync(message);
            }
            stock.close();
            StreamConsumer<byte[]> member = join(team);

            assertThat(take(member, 1)).containsExactly(0);
            assertThat(member.receive(Team.PATIENCE).key()).contains("key-5");

            await().atMost(Team.PATIENCE)
                    .until(
                            () -> team.json("/peek?subscription=" + Team.SUBSCRIPTION + "&key=key-5")
                                    .at("/message/key")
                                    .asText(),
                            "key-5"::equals);
        }
    }

    private static void awaitReason(Team team, String key, String reason) {
        String query = "/locate?subscription=" + Team.SUBSCRIPTION + "&key=" + key;
        await().atMost(Team.PATIENCE).until(() -> team.json(query).findValuesAsText("reason"), List.of(reason)::equals);
    }

    private static void sendDelayed(Team team, int number, int millis) throws Exception {
        team.own(team.producer().create())
                .newMessage()
                .key("late")
                .value(("" + number).getBytes(UTF_8))
                .deliverAfter(millis, TimeUnit.MILLISECONDS)
                .send();
    }

    /** Leaves parts that are wholly acknowledged, partly, and not at all. */
    private static boolean isLeft(int number) {
        return number % 7 == 0 || number / 500 % 5 == 1;
    }

    private static Consumer<byte[]> subscribe(Team team, PulsarClient client) throws Exception {
        return team.own(Team.closingCleanly(KeySharedWorker.consumer(client, team.topic, Team.SUBSCRIPTION))
                .subscribe());
    }

    private static void send(Team team, int messages) throws Exception {
        try (Producer<byte[]> producer = team.producer()
                .batchingMaxPublishDelay(1, TimeUnit.HOURS)
                .batchingMaxMessages(200)
                .create()) {
            for (int number = 0; number < messages; number++) {
                var message = producer.newMessage().value(("" + number).getBytes(UTF_8));
                (number % KEYS == 0 ? message : message.key("k" + number % KEYS)).sendAsync();
            }
            producer.flush();
        }
    }

    private static StreamConsumer<byte[]> join(Team team) throws Exception {
        return team.own(
                Worker.consumer(team.ourClient(), team.topic, Team.SUBSCRIPTION).subscribe());
    }

    /** Acknowledges them too. */
    private static List<Integer> take(StreamConsumer<byte[]> member, int count) throws Exception {
        List<Integer> numbers = new ArrayList<>();
        while (numbers.size() < count) {
            var message = Objects.requireNonNull(member.receive(Team.PATIENCE), "no message came");
            numbers.add(Integer.valueOf(new String(message.value(), UTF_8)));
            member.acknowledgeCumulative(message.id());
        }
        return numbers;
    }
}
