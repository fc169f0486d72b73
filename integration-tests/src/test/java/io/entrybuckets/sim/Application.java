package io.entrybuckets.sim;

import io.entrybuckets.client.internal.member.Membership;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Receives and acknowledges at a pace of its own, and tells each key what it was handed. */
final class Application {
    private record Eviction(int entriesSent, Predicate<Message> lost) {}

    private final World world;
    private final Member member;
    private final Membership<SentEntry.Received> membership;
    private final int workMillis;
    private final int ackDelayMillis;
    private final List<SentEntry.Received> unacknowledged = new ArrayList<>();
    private final List<Eviction> evictions = new ArrayList<>();
    private boolean receiveIsDue;
    private boolean ackIsDue;
    private boolean stuck;
    private boolean ended;

    Application(World world, Member member, Membership<SentEntry.Received> membership) {
        this.world = world;
        this.member = member;
        this.membership = membership;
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

    void end(boolean acknowledgeFirst) {
        if (acknowledgeFirst) {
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
        SentEntry.Received received = stuck || ended ? null : membership.poll(member.node.nowMillis());
        if (received == null) {
            return;
        }
        Message message = received.message();
        world.trace(() -> member + " is handed " + message + (received.era() == world.era ? "" : " of an old era"));
        if (received.era() == world.era) {
            checkNotEvicted(received);
            message.key.onHanded(new Key.Hold(member, message), !world.scenario.graceful());
        }
        unacknowledged.add(received);
        acknowledgeLater();
        wake();
    }

    /** Acknowledging only some of what it has often ends in the middle of a batch. */
    private void acknowledgeLater() {
        if (ackIsDue || stuck || unacknowledged.isEmpty()) {
            return;
        }
        ackIsDue = true;
        boolean all = world.dice.percent(50);
        int atLeast = world.dice.between((unacknowledged.size() + 1) / 2, unacknowledged.size());
        member.node.after(world.dice.between(0, ackDelayMillis), () -> {
            ackIsDue = false;
            if (!stuck && !ended) {
                acknowledge(all ? unacknowledged.size() : world.dice.between(atLeast, unacknowledged.size()));
                acknowledgeLater();
            }
        });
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
        membership.acknowledge(last.ticket(), last.message().offset.index(), member.node.nowMillis());
    }
}
