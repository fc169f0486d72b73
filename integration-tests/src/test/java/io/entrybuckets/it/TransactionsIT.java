package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.examples.Copier;
import io.entrybuckets.testkit.Await;
import io.entrybuckets.testkit.ChildProgram;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.pulsar.client.api.v5.Messages;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.Transaction;
import org.apache.pulsar.client.api.v5.config.TransactionPolicy;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Acknowledging in a transaction. */
@ExtendWith(SharedBroker.class)
class TransactionsIT {
    static PulsarClient connect(Flavor flavor, String serviceUrl) throws Exception {
        return flavor.get()
                .serviceUrl(serviceUrl)
                .transactionPolicy(TransactionPolicy.builder()
                        .timeout(Duration.ofSeconds(20))
                        .build())
                .build();
    }

    @ParameterizedTest
    @EnumSource
    void plainAcknowledgementAfterAnAbortAdvances(Flavor flavor, Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 2, 2)) {
            var client = group.own(connect(flavor, pulsar.serviceUrl()));
            var consumer = group.own(
                    Worker.consumer(client, group.topic, Group.SUBSCRIPTION).subscribe());
            group.publisher().publish(40);
            Messages<byte[]> batch = consumer.receiveMulti(40, Group.PATIENCE);
            assertThat(batch.count()).isEqualTo(40);

            Transaction transaction = client.newTransaction();
            consumer.acknowledgeCumulative(batch.lastId(), transaction);
            transaction.abort();
            consumer.acknowledgeCumulative(batch.lastId());

            group.awaitNoBacklog();
        }
    }

    @Test
    void openTransactionsCommitInOrderAndAnAbortAbortsTheLaterOnes(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 2, 2)) {
            var client = group.own(connect(Flavor.OURS, pulsar.serviceUrl()));
            var consumer = group.own(
                    Worker.consumer(client, group.topic, Group.SUBSCRIPTION).subscribe());
            group.publisher().publish(40);
            List<Transaction> open = new ArrayList<>();
            List<Messages<byte[]>> batches = new ArrayList<>();
            for (int i = 0; i < 4; i++) {
                open.add(client.newTransaction());
                batches.add(consumer.receiveMulti(10, Group.PATIENCE));
                for (var message : batches.get(i)) {
                    consumer.acknowledgeCumulative(message.id(), open.get(i));
                }
            }

            var second = open.get(1).async().commit();
            assertThat(second)
                    .failsWithin(Duration.ofMillis(300))
                    .withThrowableOfType(java.util.concurrent.TimeoutException.class);
            open.get(0).commit();
            second.get();
            open.get(2).abort();
            assertThatThrownBy(open.get(3)::commit).isInstanceOf(PulsarClientException.class);

            batches.subList(0, 2)
                    .forEach(batch ->
                            batch.forEach(message -> group.tally("a").handle(Payload.decode(message.value()))));
            group.own(Worker.start(consumer, group.tally("a")));
            group.finish().assertExactlyOnce();
        }
    }

    @Test
    @Tag("slow")
    void eachOutputIsWrittenOnceThroughAbortsHandoversKillsAndAnUnload(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 2, 2)) {
            String output = pulsar.createEnabledTopic(1, 4);
            group.own(
                    Worker.start(Worker.consumer(group.client, output, "reader").subscribe(), group.tally("reader")));
            Copying steady = group.own(new Copying(pulsar.serviceUrl(), group.topic, output));
            // Low, since each abort fetches the whole backlog again, which is slow while every buffer is tracked.
            group.publisher().start(60);

            for (int round = 0; round < 2; round++) {
                try (Copying passing = new Copying(pulsar.serviceUrl(), group.topic, output)) {
                    passing.awaitCommits(3);
                }
                ChildProgram.start(pulsar, Copying.COMMITTED, Copying.class, pulsar.serviceUrl(), group.topic, output)
                        .close();
                steady.awaitCommits(3);
            }
            pulsar.unload(group.topic, 0);
            steady.awaitCommits(3);

            group.finish().assertExactlyOnce();
            assertThat(steady.aborts).hasPositiveValue();
        }
    }

    /** A member that copies until it is closed, and fails in the middle of every fourth batch. */
    public static final class Copying implements AutoCloseable {
        static final String COMMITTED = "has committed";

        final AtomicInteger aborts = new AtomicInteger();
        private final AtomicInteger commits = new AtomicInteger();
        private final PulsarClient client;
        private final FutureTask<Void> loop;
        private volatile boolean closing;

        public static void main(String[] args) throws Exception {
            new Copying(args[0], args[1], args[2]).awaitCommits(3);
            System.out.println(COMMITTED);
        }

        Copying(String serviceUrl, String from, String to) throws Exception {
            client = connect(Flavor.OURS, serviceUrl);
            var output = Publisher.producer(client, to).create();
            var input = Worker.consumer(client, from, Group.SUBSCRIPTION).subscribe();
            loop = new FutureTask<>(() -> {
                while (!closing) {
                    copyBatch(input, output);
                }
                return null;
            });
            new Thread(loop, "copier").start();
        }

        private void copyBatch(StreamConsumer<byte[]> input, Producer<byte[]> output) throws Exception {
            boolean fails = (commits.get() + aborts.get()) % 4 == 1;
            AtomicInteger copied = new AtomicInteger();
            boolean committed = Copier.copyBatch(client, input, output, value -> {
                if (copied.incrementAndGet() == 2 && fails) {
                    throw new IllegalStateException("on purpose");
                }
                return value;
            });
            if (copied.get() > 0) {
                (committed ? commits : aborts).incrementAndGet();
            }
        }

        void awaitCommits(int more) throws Exception {
            int target = commits.get() + more;
            Await.until(
                    "it commits",
                    Group.PATIENCE,
                    () -> commits.get() >= target || (loop.isDone() && loop.get() == null));
        }

        @Override
        public void close() throws Exception {
            closing = true;
            try (client) {
                loop.get();
            }
        }
    }
}
