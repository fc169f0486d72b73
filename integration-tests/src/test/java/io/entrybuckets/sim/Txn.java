package io.entrybuckets.sim;

import io.entrybuckets.client.internal.member.Transaction;
import io.entrybuckets.proto.internal.progress.TransactionId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** One transaction: what its coordinator has decided, and what its client knows. */
final class Txn implements Transaction {
    private static final int TIMEOUT_LEASES = 4;

    /** The segments in which it has an operation, so that they can still learn its outcome. */
    final Set<Segment> participants = new HashSet<>();

    private final World world;
    private final Node client;
    private final TransactionId id;
    private final Consumer<State> onDecided;
    private final Consumer<State> onKnown;
    private final List<Runnable> watchers = new ArrayList<>();
    private State decided = State.OPEN;
    private State known = State.OPEN;
    private boolean held;
    private boolean commitWanted;
    private boolean endSent;

    Txn(World world, Node client, Consumer<State> onDecided, Consumer<State> onKnown) {
        this.world = world;
        this.client = client;
        this.onDecided = onDecided;
        this.onKnown = onKnown;
        id = new TransactionId(0, world.transactions.size());
        world.transactions.put(id, this);
        world.scheduler.after((long) TIMEOUT_LEASES * world.scenario.leaseMillis(), () -> decide(State.FAILED));
    }

    // ---- At the coordinator

    State decided() {
        return decided;
    }

    void decide(State outcome) {
        if (decided == State.OPEN) {
            world.trace(() -> id + " is " + outcome);
            decided = outcome;
            onDecided.accept(outcome);
            watchers.forEach(Runnable::run);
        }
    }

    void whenDecided(Runnable watcher) {
        if (decided == State.OPEN) {
            watchers.add(watcher);
        } else {
            watcher.run();
        }
    }

    // ---- At the client

    void commit() {
        commitWanted = true;
        if (!held) {
            end(State.COMMITTED);
        }
    }

    void abort() {
        end(State.FAILED);
    }

    private void end(State wanted) {
        if (!endSent) {
            endSent = true;
            known = wanted == State.FAILED ? wanted : known;
            world.scheduler.after(world.networkMillis(), () -> {
                decide(wanted);
                client.after(world.networkMillis(), () -> {
                    known = decided;
                    onKnown.accept(known);
                });
            });
        }
    }

    @Override
    public TransactionId id() {
        return id;
    }

    @Override
    public State state() {
        return known;
    }

    @Override
    public void hold() {
        held = true;
    }

    @Override
    public void release() {
        held = false;
        if (commitWanted) {
            end(State.COMMITTED);
        }
    }

    /** Unless the commit is on its way, nothing can come of the transaction from here on. */
    @Override
    public void fail(String why) {
        if (!endSent) {
            decide(State.FAILED);
            abort();
        }
    }
}
