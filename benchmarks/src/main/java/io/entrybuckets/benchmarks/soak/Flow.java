package io.entrybuckets.benchmarks.soak;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.Processor;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Await;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Child;
import io.entrybuckets.testkit.ChildConsumer;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Cluster;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Handler;
import io.entrybuckets.testkit.KeySharedWorker;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Verdict;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.ConsumerBuilder;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.config.ConnectionPolicy;
import org.jspecify.annotations.Nullable;

/** One topic under steady traffic, with a group of members in this JVM, one of them a processor, and one in a child that can be killed. */
final class Flow implements AutoCloseable {
    private static final String SUBSCRIPTION = "soak";
    private static final int KEYS = 1_000;

    /** The three flows make 5,000. */
    private static final int MESSAGES_PER_SECOND = 1_667;

    private static final int MESSAGES_PER_LARGE_ONE = 5_000;
    private static final int LARGE_BYTES = 1_000_000;
    private static final int MAX_WORKERS = 6;
    private static final int MESSAGES_PER_FAILURE = 200;
    private static final int SLOW_KEY_MILLIS = 3_000;
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(5);

    /** Longer than a failover, so that a member that joins in the middle of one waits for its end. */
    private static final Duration OPERATION_LIMIT = Duration.ofMinutes(3);

    private interface Producing {
        Publisher start(Flow flow) throws Exception;
    }

    private final Cluster cluster;
    private final String topic;
    private final boolean withStock;
    private final Checker checker;
    private final Closer closer = new Closer();
    private final PulsarClient client;
    private final Publisher publisher;
    private final List<Worker> workers = new ArrayList<>();
    private final Deque<KeySharedWorker> stock = new ArrayDeque<>();
    private @Nullable ConsumerBuilder<byte[]> stockConsumer;
    private final ChildConsumer child;
    private Processor processor;

    /** What the processor's handler does with a message before it counts as handled. */
    private volatile Handler trouble = message -> {};

    private int joined;
    private int freezes;
    private volatile boolean slowKeys;

    private Flow(Cluster cluster, String topic, boolean withStock, Producing producing) throws Exception {
        this.withStock = withStock;
        checker = withStock ? Checker.ofKeyShared(KEYS) : new Checker(KEYS);
        this.cluster = cluster;
        this.topic = topic;
        if (withStock) {
            cluster.enableKeyShared(topic);
        } else {
            cluster.enable(topic);
        }
        client = connect(Flavor.OURS);
        child = ChildConsumer.start(
                cluster, new ChildConsumer.Spec(Flavor.OURS, topic, SUBSCRIPTION, "child"), checker.consumer("child"));
        join();
        join();
        processor = process();
        publisher = closer.add(producing.start(this))
                .payloadBytes(
                        () -> ThreadLocalRandom.current().nextInt(MESSAGES_PER_LARGE_ONE) == 0 ? LARGE_BYTES : 100)
                .start(MESSAGES_PER_SECOND);
    }

    /** Stamped batches, on a topic that is split, merged and rebucketed. */
    static Flow scalable(Cluster cluster) throws Exception {
        return new Flow(cluster, cluster.createTopic(2, 2), false, flow -> {
            var producers = Publisher.producer(flow.connect(Flavor.STOCK), flow.topic);
            return Publisher.replacing(producers::create, flow.checker);
        });
    }

    /** Unstamped, compressed batches of mixed keys, on two partitions. Stock Key_Shared consumers may share the subscription. */
    static Flow classic(Cluster cluster, boolean withStock) throws Exception {
        return new Flow(cluster, cluster.createClassicTopic(2), withStock, flow -> {
            var client = flow.closer.add(org.apache.pulsar.client.api.PulsarClient.builder()
                    .serviceUrl(cluster.serviceUrl())
                    .keepAliveInterval((int) KEEP_ALIVE.toSeconds(), TimeUnit.SECONDS)
                    .operationTimeout((int) OPERATION_LIMIT.toSeconds(), TimeUnit.SECONDS)
                    .build());
            if (withStock) {
                flow.stockConsumer = KeySharedWorker.consumer(client, flow.topic, SUBSCRIPTION);
                flow.joinStock();
                flow.joinStock();
            }
            return new Publisher(
                    Publisher.classicProducer(client, flow.topic)
                            .compressionType(org.apache.pulsar.client.api.CompressionType.LZ4)
                            .batchingMaxPublishDelay(20, TimeUnit.MILLISECONDS)
                            .create(),
                    flow.checker);
        });
    }

    String topic() {
        return topic;
    }

    Child child() {
        return child;
    }

    /** Returns the child, which may thaw with a message in hand that has gone on to another consumer. */
    Child childToFreeze() {
        freezes++;
        return child;
    }

    /** Has each member of this JVM take so long over a message. */
    void slowDown(Duration delay) {
        workers.forEach(worker -> worker.handlerDelay(delay));
    }

    Worker anyWorker(Random random) {
        return workers.get(random.nextInt(workers.size()));
    }

    void setTrouble(Handler next) {
        trouble = next;
    }

    void restartProcessor() throws Exception {
        processor.close();
        processor = process();
    }

    private Processor process() throws Exception {
        String name = "processor-" + joined++;
        Checker.Tally tally = checker.consumer(name);
        return EntryBuckets.keyed(Worker.consumer(client, topic, SUBSCRIPTION).consumerName(name))
                .backoff(Duration.ofMillis(50), Duration.ofSeconds(2))
                .process(8, message -> {
                    Payload payload = Payload.decode(message.value());
                    if (ThreadLocalRandom.current().nextInt(MESSAGES_PER_FAILURE) == 0) {
                        throw new IllegalStateException("now and then");
                    }
                    trouble.handle(payload);
                    tally.handle(payload);
                    // After the checker has seen it, since a handler that was running may overlap with the key's next
                    // owner.
                    Thread.sleep(slowKeys && payload.key() % 100 == 0 ? SLOW_KEY_MILLIS : 0);
                });
    }

    /** Has the processor take seconds over each message of one key in a hundred. */
    void setSlowKeys(boolean slow) {
        slowKeys = slow;
    }

    /** A member joins or leaves. One that leaves may not bother to acknowledge first. */
    void changeGroup(Random random) throws Exception {
        if (withStock) {
            joinStock();
            stock.remove().close();
        }
        if (workers.size() < 2 || (workers.size() < MAX_WORKERS && random.nextBoolean())) {
            join();
        } else if (random.nextBoolean()) {
            workers.remove(random.nextInt(workers.size())).close();
        } else {
            workers.remove(random.nextInt(workers.size())).abandon();
        }
    }

    /** Fails at once if a member has failed, or a key was out of order or at two consumers. */
    void awaitCaughtUp(Duration limit) throws Exception {
        try {
            checker.awaitCaughtUp(limit);
        } catch (AssertionError late) {
            throw new AssertionError(late.getMessage() + ". Status: " + cluster.status(topic), late);
        }
        if (processor.stopped().isDone()) {
            throw new AssertionError("The processor of " + topic + " has stopped: " + processor.stopped());
        }
        for (Worker worker : workers) {
            worker.failure().ifPresent(failure -> {
                throw new AssertionError("A member of " + topic + " has failed", failure);
            });
        }
        // A stock consumer cannot be fenced.
        if (checker.verdict()
                                .assertOneAtATime(withStock ? Integer.MAX_VALUE : freezes)
                                .reorderings()
                        > 0
                || !child.isAlive()) {
            throw new AssertionError(
                    topic + (child.isAlive() ? "" : " has lost its child consumer") + ": " + checker.verdict());
        }
    }

    int lanes() throws Exception {
        return new ObjectMapper()
                .readTree(cluster.status(topic))
                .findValues("watermark")
                .size();
    }

    Verdict finish(Duration limit) throws Exception {
        publisher.stop();
        awaitCaughtUp(limit);
        Await.until(topic + " has no backlog", limit, () -> cluster.backlog(topic, SUBSCRIPTION) == 0);
        return checker.verdict().assertCompleteAndOrdered();
    }

    @Override
    public void close() throws Exception {
        workers.forEach(closer::add);
        stock.forEach(closer::add);
        closer.add(processor);
        try (closer) {
            child.close();
        }
    }

    private void join() throws Exception {
        String name = "member-" + joined++;
        workers.add(Worker.paused(
                        Worker.consumer(client, topic, SUBSCRIPTION)
                                .consumerName(name)
                                .subscribe(),
                        checker.consumer(name))
                .ackPolicy(joined % 2 == 0 ? AckPolicy.EACH : AckPolicy.everyMessages(100))
                .resume());
    }

    private void joinStock() throws Exception {
        String name = "stock-" + joined++;
        stock.add(KeySharedWorker.start(
                Objects.requireNonNull(stockConsumer).consumerName(name).subscribe(), checker.consumer(name)));
    }

    private PulsarClient connect(Flavor flavor) throws Exception {
        return closer.add(flavor.get()
                .serviceUrl(cluster.serviceUrl())
                .operationTimeout(OPERATION_LIMIT)
                .connectionPolicy(
                        ConnectionPolicy.builder().keepAliveInterval(KEEP_ALIVE).build())
                .build());
    }
}
