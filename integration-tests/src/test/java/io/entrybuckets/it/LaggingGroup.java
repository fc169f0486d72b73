package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.testkit.Deployment;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.v5.config.BatchingPolicy;

/**
 * Two members on one segment, in a namespace of its own. One is done; the other has taken nothing, and has more waiting
 * than it can prefetch. Each entry holds one message, so Pulsar's counts are counts of messages.
 */
final class LaggingGroup implements AutoCloseable {
    static final int BACKLOG = 2 * Group.KEYS;

    private static final int MESSAGE_BYTES = 24 << 10;

    /** The lagging member has about half of the keys, and its 4 MiB of prefetch end well before this message. */
    private static final int BEYOND_PREFETCH = 500;

    private static final AtomicInteger COUNT = new AtomicInteger();

    final String namespace = "public/lagging-" + COUNT.incrementAndGet();
    final String topic;
    final Group group;

    private final Publisher publisher;
    private final Worker ahead;
    private final Worker behind;
    private final Set<Integer> keysBehind;

    /** What the lagging member gets, by each message's place in the log. */
    private final List<Integer> received = new CopyOnWriteArrayList<>();

    LaggingGroup(Standalone pulsar, String domain) throws Exception {
        topic = domain + "://" + namespace + "/orders";
        pulsar.admin().namespaces().createNamespace(namespace);
        if (Deployment.isClassic(topic)) {
            pulsar.admin().topics().createNonPartitionedTopic(topic);
        } else {
            pulsar.createTopic(topic, 1, 4);
        }
        pulsar.enable(topic);
        group = new Group(pulsar, topic);
        ahead = group.join("ahead");
        behind = group.own(Worker.paused(group.subscribe("behind"), this::record));
        keysBehind = Group.keysIn(
                group.awaitOwners(0, "Key_Shared", "ahead", "behind").members().get("behind"));
        publisher = group.own(unbatchedPublisher()).payloadBytes(MESSAGE_BYTES);
        publisher.publish(BACKLOG);
        group.checker.awaitFirstDeliveries(2L * (Group.KEYS - keysBehind.size()), Group.PATIENCE);
    }

    long backlog() throws Exception {
        return group.pulsar.backlog(topic, Group.SUBSCRIPTION);
    }

    /** Returns how many entries there are from the lagging member's first message on. */
    int waitingEntries() {
        return BACKLOG - Collections.min(keysBehind);
    }

    /** Both members leave gracefully. */
    void leave() throws Exception {
        ahead.close();
        behind.close();
    }

    /** Checks that what Pulsar has cut stays away, that all the rest arrives in order, and that nothing repeats. */
    void assertGoesOnAfterACut() throws Exception {
        long left = awaitCut();
        publisher.payloadBytes(Payload.MIN_BYTES).publish(Group.KEYS);
        behind.resume();
        group.awaitNoBacklog();
        assertGotTheLast(left);
    }

    /** The same, but with less backlog: a quota takes each entry to be of its ledger's mean size, and would cut again. */
    void assertGoesOnUnderAQuota() throws Exception {
        long left = awaitCut();
        behind.resume();
        group.awaitNoBacklog();
        publisher.payloadBytes(Payload.MIN_BYTES);
        for (int quarter = 0; quarter < 4; quarter++) {
            publisher.publish(Group.KEYS / 4);
            group.awaitNoBacklog();
        }
        assertGotTheLast(left);
    }

    private long awaitCut() {
        return await().atMost(Group.PATIENCE).until(this::backlog, entries -> entries < BACKLOG - BEYOND_PREFETCH);
    }

    private void assertGotTheLast(long left) {
        assertThat(received).isSorted().doesNotHaveDuplicates();
        assertThat(received)
                .filteredOn(place -> place >= BEYOND_PREFETCH)
                .isEqualTo(placesBehindFrom(BACKLOG - (int) left));
        assertThat(group.tally("ahead").handled()).isEqualTo(3L * (Group.KEYS - keysBehind.size()));
    }

    /** Checks that a member that comes now gets the lagging keys' part of the backlog, and nothing else. */
    void assertOnlyTheLaggingKeysAreLeft() throws Exception {
        long left = backlog();
        group.own(Worker.start(group.subscribe("next"), this::record));
        group.awaitNoBacklog();

        assertThat(received).containsExactlyInAnyOrderElementsOf(placesBehindFrom(BACKLOG - (int) left));
    }

    private List<Integer> placesBehindFrom(int first) {
        return IntStream.range(first, (int) group.checker.published())
                .filter(place -> keysBehind.contains(place % Group.KEYS))
                .boxed()
                .toList();
    }

    private void record(Payload message) {
        received.add(message.sequence() * Group.KEYS + message.key());
    }

    private Publisher unbatchedPublisher() throws Exception {
        return Deployment.isClassic(topic)
                ? new Publisher(group.classicProducer().enableBatching(false).create(), group.checker)
                : new Publisher(
                        Publisher.producer(group.client, topic)
                                .batchingPolicy(BatchingPolicy.ofDisabled())
                                .create(),
                        group.checker);
    }

    @Override
    public void close() throws Exception {
        group.close();
    }
}
