package io.entrybuckets.sim;

import io.entrybuckets.client.internal.member.Inbox;
import io.entrybuckets.client.internal.member.Membership;
import io.entrybuckets.client.internal.member.Transaction;
import io.entrybuckets.client.internal.member.behind.Failure;
import io.entrybuckets.client.internal.member.claims.Ownership;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Receives messages one by one, and acknowledges them later: plainly, or in transactions. */
final class ReceivingApplication extends Application {
    private final int ackDelayMillis;
    private final List<SentEntry.Received> unacknowledged = new ArrayList<>();
    private boolean ackIsDue;
    private boolean inTransaction;

    ReceivingApplication(
            World world, Member member, Inbox<SentEntry.Received> inbox, Membership<SentEntry.Received> membership) {
        super(world, member, inbox, membership);
        int lease = world.scenario.leaseMillis();
        ackDelayMillis = world.dice.oneOf(0, 20, lease / 2, lease);
    }

    @Override
    void resume() {
        acknowledgeLater();
    }

    @Override
    void finishThen(Runnable leave) {
        leave.run();
    }

    @Override
    void end(boolean acknowledgeFirst) {
        if (acknowledgeFirst && !inTransaction) {
            acknowledge(unacknowledged.size());
        }
        excuse(message -> true);
        ended = true;
    }

    @Override
    void excuse(Predicate<Message> lost) {
        for (SentEntry.Received received : unacknowledged) {
            received.message().key.excuse(hold -> hold.member().equals(member) && lost.test(hold.message()));
        }
    }

    @Override
    void receive() {
        SentEntry.Received received = stuck || ended || !hearNews() ? null : inbox.poll(member.node.nowMillis());
        if (received == null) {
            return;
        }
        if (failsOn(received)) {
            long nowMillis = member.node.nowMillis();
            int delayMillis =
                    world.dice.oneOf(received.message().key.poisoned ? 50 : 0, 50, world.scenario.leaseMillis());
            inbox.retry(
                    received.handed(),
                    new Failure(received.failures() + 1, nowMillis + delayMillis, false, new KeyProgress.Note("", "")),
                    nowMillis);
        } else {
            begin(received);
            unacknowledged.add(received);
            acknowledgeLater();
        }
        wake();
    }

    /** Returns false while a transaction has to end first. It acknowledges all that it has before it lets keys go. */
    private boolean hearNews() {
        for (Ownership.Change change; !inTransaction && (change = membership.nextChange()) != null; ) {
            if (change.kind() == Ownership.Kind.REVOKED && !unacknowledged.isEmpty()) {
                acknowledgeInItsOwnWay(unacknowledged.size());
            } else {
                tellListener(change);
            }
        }
        return !inTransaction;
    }

    /** Acknowledging only some of what it has often ends in the middle of a batch. */
    private void acknowledgeLater() {
        if (ackIsDue || ended || stuck || inTransaction || unacknowledged.isEmpty()) {
            return;
        }
        ackIsDue = true;
        boolean all = world.dice.percent(50);
        int atLeast = world.dice.between((unacknowledged.size() + 1) / 2, unacknowledged.size());
        member.node.after(world.dice.between(0, ackDelayMillis), () -> {
            ackIsDue = false;
            if (!stuck && !ended && !inTransaction && atLeast <= unacknowledged.size()) {
                acknowledgeInItsOwnWay(
                        all ? unacknowledged.size() : world.dice.between(atLeast, unacknowledged.size()));
            }
            acknowledgeLater();
        });
    }

    private void acknowledgeInItsOwnWay(int count) {
        if (world.scenario.transactional()) {
            transact();
        } else {
            acknowledge(count);
        }
    }

    /** Acknowledges all that it has in a transaction, and takes nothing more until it knows the outcome. */
    private void transact() {
        inTransaction = true;
        List<SentEntry.Received> covered = List.copyOf(unacknowledged);
        Txn transaction = new Txn(world, member.node, this::onDecided, outcome -> {
            inTransaction = false;
            if (outcome == Transaction.State.FAILED && !ended && world.dice.percent(30)) {
                // It gives up on the transaction, and not on the messages.
                unacknowledged.addAll(covered);
                acknowledge(world.dice.between(1, covered.size()));
                unacknowledged.clear();
            }
            wake();
        });
        SentEntry.Received last = unacknowledged.get(unacknowledged.size() - 1);
        world.trace(() -> member + " acknowledges up to " + last.message() + " in " + transaction.id());
        inbox.acknowledge(
                last.delivery().ticket(), last.message().offset.index(), transaction, member.node.nowMillis());
        member.node.after(
                world.dice.between(0, ackDelayMillis),
                world.stormy && world.dice.percent(20) ? transaction::abort : transaction::commit);
    }

    private void onDecided(Transaction.State outcome) {
        for (SentEntry.Received received : unacknowledged) {
            Message message = received.message();
            if (outcome == Transaction.State.COMMITTED && received.era() == world.era && !message.skipped) {
                if (message.committed) {
                    throw new Violation(
                            Violation.Promise.EXACTLY_ONCE, member + " has committed " + message + " again");
                }
                message.committed = true;
                message.key.onAcknowledged(new Key.Hold(member, message));
            }
        }
        excuse(message -> true);
        unacknowledged.clear();
    }

    private void acknowledge(int count) {
        if (count == 0) {
            return;
        }
        List<SentEntry.Received> done = unacknowledged.subList(0, count);
        SentEntry.Received last = done.get(count - 1);
        world.trace(() -> member + " acknowledges up to " + last.message());
        for (SentEntry.Received received : done) {
            if (received.era() == world.era) {
                received.message().key.onAcknowledged(new Key.Hold(member, received.message()));
            }
        }
        done.clear();
        inbox.acknowledge(last.delivery().ticket(), last.message().offset.index(), null, member.node.nowMillis());
    }
}
