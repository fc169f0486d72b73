package io.entrybuckets.benchmarks.soak;

import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Child;
import io.entrybuckets.testkit.Cluster;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import org.apache.pulsar.client.admin.PulsarAdminException;

/**
 * What goes wrong. Only one broker is ever killed or frozen, with a segment moved to it first: the other lives through the
 * whole run, so that what it leaks adds up.
 */
final class Faults {
    private static final int MAX_ACTIVE_SEGMENTS = 4;

    /** Up to well over a lease, and over the metadata store's session. */
    private static final int MAX_FREEZE_MILLIS = 10_000;

    private static final Duration SLOW_HANDLER = Duration.ofMillis(20);
    private static final int SLOW_MILLIS = 4_000;

    private interface Action {
        void run() throws Exception;
    }

    private record Fault(String name, Action action) {}

    private final Cluster cluster;
    private final List<Flow> flows;
    private final Random random;
    private final Broker victim;
    private final String scalable;
    private final List<Fault> menu = new ArrayList<>();

    /** The rest of a shuffled menu, so that even a short run meets every kind. */
    private final List<Fault> due = new ArrayList<>();

    private final Map<String, Integer> made = new TreeMap<>();

    /** The first flow is the one on a scalable topic. */
    Faults(Cluster cluster, List<Flow> flows, Random random) {
        this.cluster = cluster;
        this.flows = flows;
        this.random = random;
        victim = cluster.brokers().get(1);
        scalable = flows.get(0).topic();
        offer(1, "kill a consumer", () -> killAndStart(anyFlow().child()));
        offer(1, "restart a consumer", () -> anyFlow().child().restart());
        offer(2, "freeze a consumer", () -> freeze(anyFlow().childToFreeze()));
        offer(2, "stall a consumer", () -> stall(anyFlow().anyWorker(random)));
        offer(4, "join or leave", () -> anyFlow().changeGroup(random));
        offer(1, "restart a processor", () -> anyFlow().restartProcessor());
        offer(2, "fail a tenth of the keys through another fault", () -> failKeys(key -> key % 10 == 0));
        offer(1, "fail every key through another fault", () -> failKeys(key -> true));
        offer(1, "slow some keys down through another fault", this::slowKeysDown);
        offer(1, "kill a broker", () -> killAndStart(loadedVictim()));
        offer(1, "restart a broker", () -> loadedVictim().restart());
        offer(1, "freeze a broker", this::freezeBroker);
        offer(2, "cut connections", () -> anyBroker().relay().cut());
        offer(1, "cut the clients' side", () -> anyBroker().relay().cutClientsOnly());
        offer(1, "cut the broker's side", () -> anyBroker().relay().cutBrokerOnly());
        offer(2, "cut the broker's side under slow consumers", this::cutUnderSlowConsumers);
        offer(2, "unload", () -> cluster.admin().namespaces().unload("public/default"));
        offer(2, "split or merge", this::splitOrMerge);
        offer(1, "rebucket", this::rebucket);
    }

    Broker survivor() {
        return cluster.other(victim);
    }

    void makeOne() throws Exception {
        if (due.isEmpty()) {
            due.addAll(menu);
            Collections.shuffle(due, random);
        }
        Fault fault = due.remove(0);
        System.out.println(LocalTime.now(ZoneId.systemDefault()).truncatedTo(ChronoUnit.SECONDS) + " " + fault.name());
        try {
            fault.action().run();
            made.merge(fault.name(), 1, Integer::sum);
        } catch (PulsarAdminException refused) {
            // The fault before may have left the topic without an owner. This one then does not count.
            System.out.println("  Pulsar refused it: "
                    + String.valueOf(refused.getMessage())
                            .strip()
                            .lines()
                            .findFirst()
                            .orElse(""));
        }
    }

    int count() {
        return made.values().stream().mapToInt(Integer::intValue).sum();
    }

    @Override
    public String toString() {
        return "Faults: " + made;
    }

    private void offer(int weight, String name, Action action) {
        menu.addAll(Collections.nCopies(weight, new Fault(name, action)));
    }

    private static void killAndStart(Child child) throws Exception {
        child.kill();
        child.start();
    }

    private void freeze(Child child) throws Exception {
        child.freeze();
        Thread.sleep(random.nextInt(MAX_FREEZE_MILLIS));
        child.thaw();
    }

    private void failKeys(IntPredicate failing) throws Exception {
        flows.forEach(flow -> flow.setTrouble(message -> {
            if (failing.test(message.key())) {
                throw new IllegalStateException("on purpose");
            }
        }));
        try {
            anotherFault();
        } finally {
            flows.forEach(flow -> flow.setTrouble(message -> {}));
        }
    }

    private void slowKeysDown() throws Exception {
        flows.forEach(flow -> flow.setSlowKeys(true));
        try {
            anotherFault();
        } finally {
            flows.forEach(flow -> flow.setSlowKeys(false));
        }
    }

    /** Lets keys fall behind, and then makes the next fault. */
    private void anotherFault() throws Exception {
        Thread.sleep(SLOW_MILLIS);
        makeOne();
    }

    private void stall(Worker worker) throws Exception {
        worker.pause();
        Thread.sleep(random.nextInt(MAX_FREEZE_MILLIS));
        worker.resume();
    }

    /** Those who are cut off have messages prefetched and go on with them, while the others could take their keys. */
    private void cutUnderSlowConsumers() throws Exception {
        flows.forEach(flow -> flow.slowDown(SLOW_HANDLER));
        Thread.sleep(SLOW_MILLIS);
        cluster.brokers().forEach(broker -> broker.relay().cutBrokerOnly(number -> random.nextBoolean()));
        Thread.sleep(SLOW_MILLIS);
        flows.forEach(flow -> flow.slowDown(Duration.ZERO));
    }

    /** One whose session has expired may shut itself down, or live on without being registered. An operator restarts it. */
    private void freezeBroker() throws Exception {
        freeze(loadedVictim());
        if (!victim.isAlive()
                || !survivor().admin().brokers().getActiveBrokers().contains(victim.id())) {
            // Time to do harm, if it can.
            Thread.sleep(Cluster.SESSION_TIMEOUT.toMillis());
            killAndStart(victim);
        }
    }

    private void splitOrMerge() throws Exception {
        List<Long> active = cluster.activeSegments(scalable);
        if (active.size() == 1 || (active.size() < MAX_ACTIVE_SEGMENTS && random.nextBoolean())) {
            cluster.topics().splitSegment(scalable, anyOf(active));
        } else {
            int left = random.nextInt(active.size() - 1);
            cluster.topics().mergeSegments(scalable, active.get(left), active.get(left + 1));
        }
    }

    private void rebucket() throws Exception {
        cluster.topics().rebucketSegment(scalable, anyOf(cluster.activeSegments(scalable)), anyOf(List.of(3, 5, 8)));
    }

    private Broker loadedVictim() throws Exception {
        cluster.move(scalable, anyOf(cluster.activeSegments(scalable)), victim);
        return victim;
    }

    private Flow anyFlow() {
        return anyOf(flows);
    }

    private Broker anyBroker() {
        return anyOf(cluster.brokers());
    }

    private <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
