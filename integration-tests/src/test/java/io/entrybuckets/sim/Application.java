package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.lanes.history.Cause;
import io.entrybuckets.client.internal.member.Inbox;
import io.entrybuckets.client.internal.member.Membership;
import io.entrybuckets.client.internal.member.claims.Ownership;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Takes messages at a pace of its own, and tells each key what it was handed. */
abstract sealed class Application permits ReceivingApplication, ProcessingApplication {
    private record Eviction(int entriesSent, Predicate<Message> lost, Cause cause) {}

    final Listener listener;
    final World world;
    final Member member;
    final Inbox<SentEntry.Received> inbox;
    final Membership<SentEntry.Received> membership;
    final int workMillis;
    boolean stuck;
    boolean ended;

    private final List<Eviction> evictions = new ArrayList<>();
    private boolean receiveIsDue;

    Application(
            World world, Member member, Inbox<SentEntry.Received> inbox, Membership<SentEntry.Received> membership) {
        this.membership = membership;
        listener = new Listener(world, member);
        this.world = world;
        this.member = member;
        this.inbox = inbox;
        int lease = world.scenario.leaseMillis();
        workMillis = world.dice.oneOf(0, lease / 20, lease / 8, lease / 4);
    }

    /** Takes the next message, if it can. */
    abstract void receive();

    /** Goes on with what it could not finish while it was stuck. */
    abstract void resume();

    /** Takes nothing more, and runs {@code leave} once it can acknowledge all that it has. */
    abstract void finishThen(Runnable leave);

    abstract void end(boolean acknowledgeFirst);

    /** Lets what it has now overlap with the messages of the next owner. */
    abstract void excuse(Predicate<Message> lost);

    boolean isLeaving() {
        return false;
    }

    boolean isStuck() {
        return stuck;
    }

    /** A stuck application neither receives nor acknowledges, while its process goes on renewing leases. */
    void setStuck(boolean nowStuck) {
        world.trace(() -> member + (nowStuck ? " is STUCK" : " is no longer stuck"));
        stuck = nowStuck;
        wake();
        resume();
    }

    void wake() {
        if (!receiveIsDue) {
            receiveIsDue = true;
            member.node.after(pauseMillis(), () -> {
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

    /** Working off a backlog slowly once every fault is over would only make schedules longer. */
    int pauseMillis() {
        boolean slow = world.stormy || world.replacedBrokerHasMembers();
        return world.dice.between(0, slow ? workMillis : workMillis / 8);
    }

    /** Of the lanes that it has lost, nothing that was sent so far may be handed over any more. */
    void forbidPrefetched(Predicate<Message> lost, Cause cause) {
        evictions.add(new Eviction(world.entriesSent, lost, cause));
    }

    /** Returns why it has lost a message's lane since the message was sent, if it has. */
    Optional<Cause> evictionOf(SentEntry.Received received) {
        return evictions.stream()
                .filter(eviction -> received.sentAs() < eviction.entriesSent && eviction.lost.test(received.message()))
                .map(Eviction::cause)
                .findFirst();
    }

    void checkNotEvicted(SentEntry.Received received) {
        if (received.era() == world.era && evictionOf(received).isPresent()) {
            throw new Violation(
                    Violation.Promise.ONE_MEMBER_AT_A_TIME,
                    member + " was handed " + received.message() + " after it had lost the lane");
        }
    }

    /** Whether this attempt fails. To its key, a message that has failed was never handed over. */
    boolean failsOn(SentEntry.Received received) {
        Message message = received.message();
        boolean fails = member.followsKeys
                && (message.key.poisoned || (world.stormy && world.dice.percent(world.scenario.retryPercent())));
        if (fails) {
            world.trace(() -> member + " FAILS on " + message + " after " + received.failures() + " failures");
        }
        return fails;
    }

    /** Starts work on a message. */
    void begin(SentEntry.Received received) {
        Message message = received.message();
        world.trace(() -> member + " is handed " + message + (received.era() == world.era ? "" : " of an old era"));
        if (world.scenario.listens() && received.era() == world.era) {
            listener.checkOwns(message);
        }
        checkNotEvicted(received);
        if (received.era() == world.era) {
            message.checkDue(world.scheduler.nowMillis());
            if (message.acknowledged && !message.refused && !world.mayRepeat()) {
                throw new Violation(Violation.Promise.NO_REPEATS, member + " is handed " + message + " again");
            }
            message.key.onHanded(new Key.Hold(member, message), world.mayRepeat());
        }
    }

    void tellListener(Ownership.Change change) {
        listener.onChange(change);
        membership.onTold(change, member.node.nowMillis());
    }
}
