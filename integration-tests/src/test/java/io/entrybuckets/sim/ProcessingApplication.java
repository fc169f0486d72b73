package io.entrybuckets.sim;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.entrybuckets.broker.internal.lanes.Cause;
import io.entrybuckets.client.internal.member.Inbox;
import io.entrybuckets.client.internal.member.Membership;
import io.entrybuckets.client.internal.member.Standing;
import io.entrybuckets.client.internal.member.claims.Ownership;
import io.entrybuckets.client.internal.processor.WorkQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Runs handlers side by side through the processor's real queue. To its key, a message is handed over when its handler
 * starts, and acknowledged when that returns.
 */
final class ProcessingApplication extends Application {
    /** Few enough to be handled before the revoke deadline of a graceful schedule. */
    private static final int MAX_TAKEN = 8;

    private final WorkQueue<SentEntry.Received> queue;

    /** What is in the queue, oldest first. */
    private final List<SentEntry.Received> taken = new ArrayList<>();

    private final List<SentEntry.Received> running = new ArrayList<>();

    /** The next steps of the workers that are stuck, or wait for a lease. */
    private final List<Runnable> blocked = new ArrayList<>();

    private Runnable leave;

    ProcessingApplication(
            World world, Member member, Inbox<SentEntry.Received> inbox, Membership<SentEntry.Received> membership) {
        super(world, member, inbox, membership);
        queue = new WorkQueue<>(
                world.dice.oneOf(1, 2, 8), this::acknowledge, () -> MILLISECONDS.toNanos(member.node.nowMillis()));
    }

    @Override
    void receive() {
        if (stuck || ended) {
            return;
        } else if (leave != null) {
            if (taken.isEmpty()) {
                leave.run();
            }
            return;
        }
        List<WorkQueue.Task<SentEntry.Received>> tasks = new ArrayList<>();
        for (SentEntry.Received received;
                taken.size() < MAX_TAKEN && hearNews() && (received = inbox.poll(member.node.nowMillis())) != null; ) {
            checkNotEvicted(received);
            taken.add(received);
            tasks.add(new WorkQueue.Task<>(
                    received, received.message().key.routedHash(), received.delivery(), 1, received.failures()));
        }
        queue.add(tasks).forEach(task -> step(world.dice.between(0, 2), () -> attempt(task)));
    }

    /** Returns false while handlers have to return first, as they must before it lets keys go. */
    private boolean hearNews() {
        for (Ownership.Change change; (change = membership.nextChange()) != null; ) {
            if (change.kind() != Ownership.Kind.ASSIGNED && !taken.isEmpty()) {
                return false;
            }
            tellListener(change);
        }
        return true;
    }

    private void attempt(WorkQueue.Task<SentEntry.Received> task) {
        SentEntry.Received received = task.message;
        Message message = received.message();
        Standing standing = inbox.standingOf(
                received.delivery(), message.offset.index(), message.key.routedHash(), member.node.nowMillis());
        if (standing == Standing.UNKNOWN) {
            blocked.add(() -> attempt(task));
        } else if (standing == Standing.VOID) {
            finish(task);
        } else if (evictionOf(received).equals(Optional.of(Cause.REVOKE_DEADLINE))) {
            // The member had handed it over in time, and has not heard yet that the deadline has passed.
            message.acknowledged |= received.era() == world.era;
            finish(task);
        } else if (begin(received)) {
            checkAloneWithItsKey(received);
            running.add(received);
            step(pauseMillis(), () -> {
                world.trace(() -> member + " has handled " + message);
                running.remove(received);
                if (received.era() == world.era) {
                    message.key.onAcknowledged(new Key.Hold(member, message));
                }
                finish(task);
            });
        } else {
            finish(task);
        }
    }

    private void checkAloneWithItsKey(SentEntry.Received received) {
        for (SentEntry.Received other : running) {
            if (other.message().key.equals(received.message().key)) {
                throw new Violation(
                        Violation.Promise.ORDER,
                        member + " handles " + received.message() + " beside " + other.message());
            }
        }
    }

    private void finish(WorkQueue.Task<SentEntry.Received> task) {
        WorkQueue.Task<SentEntry.Received> next = queue.finish(task);
        if (next != null) {
            step(0, () -> attempt(next));
        }
    }

    private void step(int delayMillis, Runnable step) {
        member.node.after(delayMillis, () -> {
            if (stuck) {
                blocked.add(step);
            } else if (!ended) {
                step.run();
            }
        });
    }

    private void acknowledge(SentEntry.Received last) {
        world.trace(() -> member + " acknowledges up to " + last.message());
        taken.subList(0, taken.indexOf(last) + 1).clear();
        inbox.acknowledge(last.delivery().ticket(), last.message().offset.index(), null, member.node.nowMillis());
        wake();
    }

    @Override
    void wakeForNews() {
        super.wakeForNews();
        resume();
    }

    @Override
    void resume() {
        if (!stuck) {
            blocked.forEach(step -> step(0, step));
            blocked.clear();
        }
    }

    @Override
    void finishThen(Runnable then) {
        leave = then;
        wake();
    }

    /** Handlers that are still at work are given up, and nothing more is acknowledged. */
    @Override
    void end(boolean acknowledgeFirst) {
        excuse(message -> true);
        ended = true;
    }

    @Override
    void excuse(Predicate<Message> lost) {
        for (SentEntry.Received received : running) {
            received.message().key.excuse(hold -> hold.member().equals(member) && lost.test(hold.message()));
        }
    }
}
