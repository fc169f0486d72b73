package io.entrybuckets.quorum;

import static io.entrybuckets.quorum.Rig.item;
import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.quorum.Rig.Item;
import io.entrybuckets.quorum.internal.merge.MergeState;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** One run of a merge: sources that are correct, crash or lie, reconfigurations, and demand, in a seeded order. */
final class MergeSchedule {
    /** The last correct element. No liar goes beyond it, since nobody could contradict one that did. */
    static final long LAST_OFFSET = 1_000_000;

    /** The correct source that is in every configuration. */
    static final String WITNESS = "witness";

    private enum Role {
        CORRECT,
        CRASHES,
        LIES
    }

    final Rig rig;
    final List<Item> truth = new ArrayList<>();
    private final SplittableRandom random;
    private final boolean tooManyLiars;
    private final int lookAhead;

    /** By the version that a source is configured with. */
    private final List<Role> roles = new ArrayList<>(List.of(Role.CORRECT));

    private final List<Deque<Item>> plans = new ArrayList<>();
    private Map<String, Integer> sources = Map.of();

    MergeSchedule(SplittableRandom random, boolean tooManyLiars) {
        this.random = random;
        this.tooManyLiars = tooManyLiars;
        lookAhead = 1 + random.nextInt(6);
        rig = new Rig(lookAhead, 1 + random.nextInt(4), tooManyLiars ? 1_024 : 1 + random.nextInt(30));
        long offset = -1;
        for (int left = random.nextInt(20); left > 0; left--) {
            offset += 1 + random.nextInt(3);
            truth.add(item(offset, "true"));
        }
        truth.add(item(LAST_OFFSET, "true"));
    }

    /** Runs the faults, and then lets every source say all that it has to say. */
    MergeSchedule run() {
        reconfigure();
        for (int steps = random.nextInt(200); steps > 0; steps--) {
            int choice = random.nextInt(100);
            if (choice < 3) {
                reconfigure();
            } else if (choice < 25) {
                rig.subscription.request(1 + random.nextInt(3));
            } else if (choice < 30) {
                rig.tick(random.nextInt(8));
            } else {
                move(random.nextInt(rig.opened.size()));
            }
        }
        rig.subscription.request(Long.MAX_VALUE);
        while (IntStream.range(0, rig.opened.size())
                .anyMatch(source -> !plan(source).isEmpty())) {
            move(random.nextInt(rig.opened.size()));
        }
        rig.tick(2 * MergeState.TICKS_PER_STALL);
        return this;
    }

    void end() {
        rig.configurations.complete();
        assertThat(rig.completed).isTrue();
        for (Rig.Opened source : rig.opened) {
            Script<Item> script = source.script();
            assertThat(script.stops == 1 && !script.cancelled && (script.ended || script.unsent.isEmpty()))
                    .as("%s is stopped once and drained", source.name())
                    .isTrue();
            assertThat(rig.isFinished()).isFalse();
            if (!script.ended) {
                script.complete();
            }
            script.done.complete(null);
        }
        assertThat(rig.isFinished()).isTrue();
    }

    private void reconfigure() {
        int faulty = random.nextInt(3);
        int crashed = random.nextInt(3);
        int total = 2 * faulty + crashed + 1 + (tooManyLiars ? 1 : 0);
        int liars = tooManyLiars ? random.nextInt(faulty + 1, total) : faulty;
        Map<String, Integer> next = new TreeMap<>(Map.of(WITNESS, 0));
        for (int i = 1; i < total; i++) {
            Role role = i <= liars ? Role.LIES : i <= liars + crashed ? Role.CRASHES : Role.CORRECT;
            String name = "source" + i;
            Integer version = sources.get(name);
            if (version == null || roles.get(version) != role || random.nextInt(4) == 0) {
                version = roles.size();
                roles.add(role);
            }
            next.put(name, version);
        }
        sources = next;
        rig.configurations.send(new Quorum<>(next, faulty + 1));
    }

    private void move(int source) {
        Script<Item> script = rig.opened.get(source).script();
        Deque<Item> plan = plan(source);
        if (!plan.isEmpty()) {
            script.send(plan.remove());
        } else if (roleOf(source) != Role.CORRECT && !script.ended && random.nextInt(8) == 0) {
            if (random.nextBoolean()) {
                script.complete();
            } else {
                script.fail(new IOException("crashed"));
            }
        }
        assertThat(script.demand).isLessThanOrEqualTo(lookAhead);
    }

    private Role roleOf(int source) {
        return roles.get(rig.opened.get(source).version());
    }

    private Deque<Item> plan(int source) {
        while (plans.size() <= source) {
            long after = rig.opened.get(plans.size()).afterOffset();
            List<Item> due =
                    truth.stream().filter(item -> item.offset() > after).toList();
            plans.add(new ArrayDeque<>(
                    switch (roleOf(plans.size())) {
                        case CORRECT -> due;
                        case CRASHES -> due.subList(0, random.nextInt(due.size() + 1));
                        case LIES -> lies(due);
                    }));
        }
        return plans.get(source);
    }

    /** Liars with the same seed collude: they mostly tell the same lie about each offset. */
    private List<Item> lies(List<Item> due) {
        long conspiracy = truth.size() * 1_000L + (truth.size() % 2 == 0 ? 0 : plans.size());
        List<Item> said = new ArrayList<>();
        for (Item item : due) {
            long offset = item.offset();
            SplittableRandom dice = random.nextInt(20) == 0 ? random : new SplittableRandom(conspiracy * 31 + offset);
            switch (dice.nextInt(20)) {
                case 0, 1 -> said.add(item(offset, "forged" + conspiracy));
                case 2, 3 -> {}
                case 4 -> said.addAll(List.of(item, item, item));
                case 5 -> said.addAll(List.of(item(offset, "forged"), item));
                case 6 -> said.addAll(List.of(item(offset - 1, "invented"), item));
                case 7 -> said.addAll(List.of(item, item(dice.nextLong(-3, offset + 1), "falling")));
                case 8 ->
                    said.add(
                            dice.nextInt(4) == 0
                                    ? item(tooManyLiars ? LAST_OFFSET - 1 : Long.MAX_VALUE, "huge")
                                    : item);
                default -> said.add(item);
            }
        }
        return said;
    }
}
