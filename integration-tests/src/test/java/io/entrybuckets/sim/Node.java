package io.entrybuckets.sim;

import java.util.ArrayList;
import java.util.List;

/** A process, with a clock of its own. It can freeze, while its clock runs on, and it can die. */
final class Node {
    private final World world;
    private final String name;
    private final long originMillis;
    private final List<Runnable> urgent = new ArrayList<>();
    private final List<Runnable> overdue = new ArrayList<>();
    private boolean frozen;
    private boolean dead;

    Node(World world, String name) {
        this.world = world;
        this.name = name;
        originMillis = world.dice.clockOrigin();
    }

    long nowMillis() {
        return originMillis + world.scheduler.nowMillis();
    }

    boolean isRunning() {
        return !frozen && !dead;
    }

    void after(long delayMillis, Runnable task) {
        world.scheduler.after(delayMillis, () -> runOrKeep(task, overdue));
    }

    /** Runs a task before this process does anything else. */
    void first(Runnable task) {
        runOrKeep(task, urgent);
    }

    void freezeFor(long millis) {
        freezeFor(millis, () -> {});
    }

    /** The early riser is a thread that runs before the timers and the network have caught up. */
    void freezeFor(long millis, Runnable earlyRiser) {
        world.trace(() -> name + " FREEZES for " + millis + " ms");
        frozen = true;
        world.scheduler.after(millis, () -> thaw(earlyRiser));
    }

    void kill() {
        world.trace(() -> name + " DIES");
        dead = true;
    }

    /** Its threads wake in any order. */
    private void thaw(Runnable earlyRiser) {
        world.trace(() -> name + " THAWS");
        frozen = false;
        urgent.forEach(this::first);
        urgent.clear();
        first(earlyRiser);
        overdue.forEach(task -> after(world.dice.between(0, 3), task));
        overdue.clear();
    }

    private void runOrKeep(Runnable task, List<Runnable> kept) {
        if (isRunning()) {
            task.run();
        } else if (!dead) {
            kept.add(task);
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
