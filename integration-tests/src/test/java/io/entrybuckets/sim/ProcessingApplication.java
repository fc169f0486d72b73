package io.entrybuckets.sim;

import io.entrybuckets.client.internal.member.Inbox;
import io.entrybuckets.client.internal.member.Membership;
import io.entrybuckets.client.internal.member.claims.Ownership;
import io.entrybuckets.client.internal.processor.Backoff;
import io.entrybuckets.client.internal.processor.Job;
import io.entrybuckets.client.internal.processor.WorkQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Runs handlers side by side through the processor's real queue. To its key, a message is handed over when its handler
 * starts, and acknowledged when that returns.
 */
final class ProcessingApplication extends Application {
    private final WorkQueue<SentEntry.Received> queue;
    private final Alarm alarm;
    private final int concurrency;
    private final int maxMessages;
    private final List<SentEntry.Received> running = new ArrayList<>();

    /** The ends of the handlers that are stuck, or hang. */
    private final List<Runnable> blocked = new ArrayList<>();

    private Runnable leave;

    ProcessingApplication(
            World world, Member member, Inbox<SentEntry.Received> inbox, Membership<SentEntry.Received> membership) {
        super(world, member, inbox, membership);
        concurrency = world.dice.oneOf(1, 2, 8);
        maxMessages = world.dice.oneOf(1, 1, 5);
        Backoff backoff = new Backoff(Duration.ofMillis(20), Duration.ofMillis(world.scenario.leaseMillis()));
        queue = new WorkQueue<>(
                new WorkQueue.Settings(concurrency, maxMessages, backoff, 0, world.scenario.leaseMillis()), inbox);
        alarm = new Alarm(member.node, this::receive);
    }

    @Override
    void receive() {
        if (stuck || ended) {
            return;
        }
        long nowMillis = member.node.nowMillis();
        queue.advance(nowMillis);
        queue.findHung(nowMillis);
        if (leave != null && queue.running().findAny().isEmpty()) {
            leave.run();
            return;
        }
        for (Job<SentEntry.Received> job; hearNews() && (job = queue.next(nowMillis)) != null; ) {
            start(job);
        }
        alarm.wakeAt(queue.nextDeadlineMillis(nowMillis));
    }

    /** Returns false while handlers that have just begun have yet to return. */
    private boolean hearNews() {
        for (Ownership.Change change; (change = membership.nextChange()) != null; ) {
            long settledAtMillis = queue.settledAtMillis(member.node.nowMillis());
            if (member.node.nowMillis() < settledAtMillis) {
                alarm.wakeAt(settledAtMillis);
                return false;
            }
            if (change.kind() == Ownership.Kind.REVOKED) {
                for (SentEntry.Received received : running) {
                    listener.checkKeeps(change, received);
                }
            }
            tellListener(change);
        }
        return true;
    }

    private void start(Job<SentEntry.Received> job) {
        List<SentEntry.Received> messages =
                IntStream.range(0, job.size()).mapToObj(i -> job.get(i).message).toList();
        if (messages.stream().anyMatch(this::failsOn)) {
            end(
                    world.dice.between(0, 2),
                    () -> false,
                    () -> queue.onFailed(
                            job, WorkQueue.Verdict.ORDINARY, new IllegalStateException(), member.node.nowMillis()));
            return;
        }
        messages.forEach(this::checkAloneWithItsKey);
        messages.forEach(this::begin);
        running.addAll(messages);
        // It would hold up the other keys of its batch, or the only handler.
        boolean mayHang = concurrency > 1 && maxMessages == 1;
        end(pauseMillis(), () -> mayHang && messages.get(0).message().key.hangs, () -> {
            for (SentEntry.Received received : messages) {
                world.trace(() -> member + " has handled " + received.message());
                running.remove(received);
                if (received.era() == world.era) {
                    received.message().key.onAcknowledged(new Key.Hold(member, received.message()));
                }
            }
            queue.onSucceeded(job, member.node.nowMillis());
        });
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

    private void end(int delayMillis, BooleanSupplier hangs, Runnable result) {
        member.node.after(delayMillis, () -> {
            if (stuck || hangs.getAsBoolean()) {
                blocked.add(() -> end(0, hangs, result));
            } else if (!ended) {
                result.run();
                receive();
            }
        });
    }

    @Override
    void wakeForNews() {
        if (queue.hasWork() || membership.nextChange() != null) {
            wake();
        }
    }

    @Override
    void resume() {
        if (!stuck) {
            blocked.forEach(Runnable::run);
            blocked.clear();
        }
    }

    /** As a processor does if its handlers take long, it may resign first. */
    @Override
    void finishThen(Runnable then) {
        leave = then;
        queue.stop(member.node.nowMillis());
        if (world.scenario.hasBadKeys() || world.dice.percent(50)) {
            world.trace(() -> member + " RESIGNS");
            membership.resign(member.node.nowMillis());
        }
        wake();
    }

    @Override
    boolean isLeaving() {
        return leave != null;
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
