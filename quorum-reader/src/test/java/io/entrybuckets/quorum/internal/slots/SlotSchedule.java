package io.entrybuckets.quorum.internal.slots;

import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.WriterSlot;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One run of a reader over clusters that split their segments differently. Some lie or crash, connections drop, clusters are
 * replaced, and the reader restarts from its last checkpoint. Memory and acknowledgements are checked on the way.
 */
final class SlotSchedule {
    private static final long STALL_MILLIS = 1_000;
    private static final long GIVE_UP_MILLIS = 10_000;
    private static final int SLOTS = 4;
    private static final int LARGEST_BYTES = 5_000;
    private static final int LAST_TICKS = 20_000;

    private enum Role {
        HONEST,
        CRASHES,
        LIES
    }

    final List<Note> truth = new ArrayList<>();

    /** What at least T honest clusters that stay up hold. */
    final Set<Note> safe = new HashSet<>();

    /** As an application that stores them with each checkpoint would have them. */
    final List<Note> received = new ArrayList<>();

    final List<QuorumEvent.Gap<?>> gaps = new ArrayList<>();

    private final SplittableRandom random;
    private final boolean withMisses;
    private final boolean givesUp;
    private final Limits limits;
    private final int threshold;
    private final List<Role> roles = new ArrayList<>();
    private final List<List<Note>> logs = new ArrayList<>();
    private final List<FakeCluster> clusters = new ArrayList<>();
    private final Set<Integer> down = new HashSet<>();
    private SlotMerge<FakeCluster> merge;
    private Map<WriterSlot, Long> checkpoint = Map.of();
    private int receivedAtCheckpoint;

    SlotSchedule(SplittableRandom random, boolean withMisses) {
        this.random = random;
        this.withMisses = withMisses;
        givesUp = random.nextBoolean();
        Limits chosen = Limits.of(
                random.nextInt(5_000, 60_000), STALL_MILLIS, givesUp ? Optional.of(GIVE_UP_MILLIS) : Optional.empty());
        // The default's two minutes for a copy that is on its way would only add idle ticks.
        limits = new Limits(chosen.memoryBytes(), STALL_MILLIS, chosen.giveUpMillis(), GIVE_UP_MILLIS);
        int faulty = random.nextInt(5) / 2;
        threshold = faulty + 1;
        roles.addAll(Collections.nCopies(faulty, withMisses && random.nextInt(4) > 0 ? Role.HONEST : Role.LIES));
        roles.addAll(Collections.nCopies(random.nextInt(2), Role.CRASHES));
        roles.addAll(Collections.nCopies(threshold, Role.HONEST));
        writeTruth();
        Map<Note, Integer> holders = new HashMap<>();
        for (Role role : roles) {
            List<Note> log = role == Role.LIES
                    ? lies()
                    : truth.stream()
                            .filter(any -> !withMisses || random.nextInt(15) > 0)
                            .toList();
            logs.add(log);
            clusters.add(clusterWith(log));
            if (role == Role.HONEST) {
                log.forEach(note -> holders.merge(note, 1, Integer::sum));
            }
        }
        truth.stream()
                .filter(note -> holders.getOrDefault(note, 0) >= threshold)
                .forEach(safe::add);
    }

    SlotSchedule run() {
        restart();
        for (int steps = random.nextInt(1_000); steps > 0; steps--) {
            disturb();
        }
        for (int ticks = 0; !isDone() && (mustFinish() || ticks < LAST_TICKS / 20); ticks++) {
            if (ticks == LAST_TICKS) {
                throw new AssertionError(
                        "Not all was delivered and acknowledged: T = " + threshold + " of " + roles + ", " + limits);
            }
            for (int i = 0; i < 4 * clusters.size(); i++) {
                deliver();
            }
            receive(Integer.MAX_VALUE);
            storeCheckpoint();
            merge.tick();
        }
        checkAcknowledgements();
        return this;
    }

    /** A liar may claim for ever to have what an honest cluster missed. That stalls a slot, and must lose nothing. By default, so does a cluster that is down. */
    boolean mustFinish() {
        boolean hasLiar = roles.contains(Role.LIES);
        return withMisses ? !hasLiar && (givesUp || down.isEmpty()) : !hasLiar || givesUp || down.isEmpty();
    }

    private boolean isDone() {
        // With misses, a last message that too few hold stays in its cluster while another is down.
        return withMisses
                ? received.size() >= safe.size()
                        && new HashSet<>(received).containsAll(safe)
                        && (!down.isEmpty() || honest().allMatch(cluster -> cluster.backlog() == 0))
                : received.size() >= truth.size() && honest().allMatch(cluster -> cluster.backlog() == 0);
    }

    private void disturb() {
        int choice = random.nextInt(1_000);
        int cluster = random.nextInt(clusters.size());
        if (choice < 3) {
            restart();
        } else if (choice < 6) {
            clusters.set(cluster, clusterWith(logs.get(cluster)));
            configure();
        } else if (choice < 12) {
            clusters.get(cluster).redeliver();
        } else if (choice < 25 && roles.get(cluster) == Role.CRASHES) {
            down.add(cluster);
        } else if (choice < 50) {
            storeCheckpoint();
            checkAcknowledgements();
        } else if (choice < 150) {
            merge.tick();
        } else if (choice < 350) {
            receive(random.nextInt(4));
        } else {
            deliver();
        }
    }

    /** Each cluster favours a segment of its own, so they drift apart. */
    private void deliver() {
        int cluster = random.nextInt(clusters.size());
        if (!down.contains(cluster)) {
            clusters.get(cluster).deliver(merge, random.nextInt(5) == 0 ? random.nextInt(SLOTS) : cluster);
            clusters.get(cluster).answerLook(merge);
        }
        long oversized = 3L * clusters.size() * (LARGEST_BYTES + Held.BYTES);
        if (merge.heldBytes() > limits.memoryBytes() + oversized) {
            throw new AssertionError("The reader holds " + merge.heldBytes() + " bytes, with " + limits);
        }
    }

    private void receive(int count) {
        for (int i = 0; i < count && merge.hasEvent(); i++) {
            QuorumEvent<?> event = merge.takeEvent();
            if (event instanceof Note note) {
                received.add(note);
            } else if (event instanceof QuorumEvent.Gap<?> gap) {
                gaps.add(gap);
            }
        }
    }

    private void storeCheckpoint() {
        if (received.size() > receivedAtCheckpoint) {
            checkpoint = merge.positions();
            receivedAtCheckpoint = received.size();
        }
        merge.acknowledge(merge.receivedMessages());
    }

    private void checkAcknowledgements() {
        honest().flatMap(cluster -> cluster.acknowledgedNotes().stream())
                .filter(note -> safe.contains(note) && note.offset() >= checkpoint.getOrDefault(note.slot(), 0L))
                .findAny()
                .ifPresent(note -> {
                    throw new AssertionError(
                            "A cluster was acknowledged past " + note + ", which no checkpoint covers");
                });
    }

    private void restart() {
        received.subList(receivedAtCheckpoint, received.size()).clear();
        merge = new SlotMerge<>(limits, Optional.of(checkpoint), (origin, cluster) -> cluster.connect(origin));
        configure();
    }

    private void configure() {
        merge.configure(new Quorum<>(
                IntStream.range(0, clusters.size())
                        .boxed()
                        .collect(Collectors.toMap(index -> "c" + index, clusters::get)),
                threshold));
    }

    private Stream<FakeCluster> honest() {
        return IntStream.range(0, roles.size())
                .filter(index -> roles.get(index) == Role.HONEST)
                .mapToObj(clusters::get);
    }

    private FakeCluster clusterWith(List<Note> log) {
        FakeCluster cluster = new FakeCluster(1 + random.nextInt(SLOTS));
        for (Note note : log) {
            cluster.store(note);
            if (random.nextInt(30) == 0) {
                cluster.split(random.nextInt(cluster.segments.size()));
            }
        }
        return cluster;
    }

    private void writeTruth() {
        long[] epochs = new long[1 + random.nextInt(2)];
        Map<WriterSlot, Long> counts = new HashMap<>();
        for (int left = random.nextInt(150); left > 0; left--) {
            int writer = random.nextInt(epochs.length);
            epochs[writer] += random.nextInt(50) == 0 ? 1 : 0;
            WriterSlot slot = new WriterSlot("w" + writer, epochs[writer], random.nextInt(SLOTS));
            long bytes = random.nextInt(20) == 0 ? LARGEST_BYTES : 500;
            truth.add(new Note(slot, counts.merge(slot, 1L, Long::sum) - 1, "true", bytes, truth.size() * 500L));
        }
    }

    private List<Note> lies() {
        List<Note> log = new ArrayList<>();
        for (Note note : truth) {
            long anyMillis = random.nextLong(100_000);
            WriterSlot invented = new WriterSlot(
                    "w" + random.nextInt(3), random.nextInt(4), note.slot().index());
            switch (random.nextInt(12)) {
                case 0 -> log.add(note.withText("forged"));
                case 1 -> {}
                case 2 -> log.addAll(List.of(note.withText("forged"), note, note));
                case 3 -> log.add(new Note(note.slot(), random.nextLong(Long.MAX_VALUE), "huge", 500, anyMillis));
                case 4 -> log.add(new Note(note.slot(), random.nextInt(40), "near", LARGEST_BYTES, anyMillis));
                case 5 -> log.add(new Note(invented, random.nextInt(2), "invented", 500, anyMillis));
                case 6 -> log.add(truth.get(random.nextInt(truth.size())));
                default -> log.add(note);
            }
        }
        return log;
    }
}
