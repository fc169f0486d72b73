package io.entrybuckets.sim;

import io.entrybuckets.client.internal.member.Inbox;
import io.entrybuckets.client.internal.member.Membership;
import io.entrybuckets.client.internal.member.Transaction;
import io.entrybuckets.client.internal.member.claims.Ownership;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Receives and acknowledges at a pace of its own, and tells each key what it was handed. */
final class Application {
    private record Eviction(int entriesSent, Predicate<Message> lost) {}

    final Listener listener;

    private final World world;
    private final Member member;
    private final Inbox<SentEntry.Received> inbox;
    private final Membership<SentEntry.Received> membership;
    private final int workMillis;
    private final int ackDelayMillis;
    private final List<SentEntry.Received> unacknowledged = new ArrayList<>();
    private final List<Eviction> evictions = new ArrayList<>();
    private boolean receiveIsDue;
    private boolean ackIsDue;
    private boolean stuck;
    private boolean ended;
    private boolean inTransaction;

    Application(
            World world, Member member, Inbox<SentEntry.Received> inbox, Membership<SentEntry.Received> membership) {
        this.membership = membership;
        listener = new Listener(world, member);
        this.world = world;
        this.member = member;
        this.inbox = inbox;
        int lease = world.scenario.leaseMillis();
        workMillis = world.dice.oneOf(0, lease / 20, lease / 8, lease / 4);
        ackDelayMillis = world.dice.oneOf(0, 20, lease / 2, lease);
    }

    boolean isStuck() {
        return stuck;
    }

    /** A stuck application neither receives nor acknowledges, while its process goes on renewing leases. */
    void setStuck(boolean nowStuck) {
        world.trace(() -> member + (nowStuck ? " is STUCK" : " is no longer stuck"));
        stuck = nowStuck;
        wake();
        acknowledgeLater();
    }

    void wake() {
        if (!receiveIsDue) {
            receiveIsDue = true;
            // Working off a backlog slowly once every fault is over would only make schedules longer.
            boolean slow = world.stormy || world.replacedBrokerHasMembers();
            member.node.after(world.dice.between(0, slow ? workMillis : workMillis / 8), () -> {
                receiveIsDue = false;
                receive();
            });
        }
    }

    void wakeForNews() {
        if (membership.nextChange() != null || inbox.hasReady(1)) {
            wake();
        }
    }

    void end(boolean acknowledgeFirst) {
        if (acknowledgeFirst && !inTransaction) {
            acknowledge(unacknowledged.size());
        }
        excuse(message -> true);
        ended = true;
    }

    /** Of the lanes that it has lost, nothing that was sent so far may be handed over any more. */
    void forbidPrefetched(Predicate<Message> lost) {
        evictions.add(new Eviction(world.entriesSent, lost));
    }

    private void checkNotEvicted(SentEntry.Received received) {
        for (Eviction eviction : evictions) {
            if (received.sentAs() < eviction.entriesSent && eviction.lost.test(received.message())) {
                throw new Violation(
                        Violation.Promise.ONE_MEMBER_AT_A_TIME,
                        member + " was handed " + received.message() + " after it had lost the lane");
            }
        }
    }

    /** Lets what it has now overlap with the messages of the next owner. */
    void excuse(Predicate<Message> lost) {
        for (SentEntry.Received received : unacknowledged) {
            received.message().key.excuse(hold -> hold.member().equals(member) && lost.test(hold.message()));
        }
    }

    void receive() {
        SentEntry.Received received = stuck || ended || !hearNews() ? null : inbox.poll(member.node.nowMillis());
        if (received == null) {
            return;
        }
        Message message = received.message();
        world.trace(() -> member + " is handed " + message + (received.era() == world.era ? "" : " of an old era"));
        if (world.scenario.listens() && received.era() == world.era) {
            listener.checkOwns(message);
        }
        if (world.stormy && world.dice.percent(world.scenario.retryPercent()) && retryLater(received)) {
            wake();
            return;
        }
        if (received.era() == world.era) {
            checkNotEvicted(received);
            message.key.onHanded(new Key.Hold(member, message), !world.scenario.graceful());
        }
        unacknowledged.add(received);
        acknowledgeLater();
        wake();
    }

    /** Returns false while a transaction has to end first. It acknowledges all that it has before it lets keys go. */
    private boolean hearNews() {
        for (Ownership.Change change; !inTransaction && (change = membership.nextChange()) != null; ) {
            if (change.kind() == Ownership.Kind.REVOKED && !unacknowledged.isEmpty()) {
                acknowledgeInItsOwnWay(unacknowledged.size());
            } else {
                listener.onChange(change);
                membership.onTold(change, member.node.nowMillis());
            }
        }
        return !inTransaction;
    }

    /** To its key, a message that has failed was never handed over. */
    private boolean retryLater(SentEntry.Received received) {
        Message message = received.message();
        world.trace(() -> member + " FAILS on " + message + " after " + received.failures() + " failures");
        return inbox.retry(
                received.delivery(),
                message.offset.index(),
                message.key.routedHash(),
                received.failures() + 1,
                world.dice.oneOf(0, 20, world.scenario.leaseMillis()),
                member.node.nowMillis());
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
