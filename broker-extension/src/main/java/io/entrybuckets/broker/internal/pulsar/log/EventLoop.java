package io.entrybuckets.broker.internal.pulsar.log;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Time;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that owns an activation's state: the topic's own, borrowed from the broker.
 *
 * <p>Tasks wait until the loop is opened and are dropped once it is shut. After each, the loop asks for the next
 * deadline and keeps one timer for it. Whatever a task throws, even for want of memory, goes to the owner and never
 * to the broker's thread. The task may have left a change half made, so from then on only the one that closes is run.
 */
public final class EventLoop implements Executor {
    /** The state that the loop drives. */
    public interface Owner {
        default long nextDeadlineMillis() {
            return Time.NEVER;
        }

        default void onTick() {}

        /** Follows every task and tick. */
        default void afterTask() {}

        /** Comes once, on the loop, and again later if it runs out of memory itself. It should lead to a close. */
        void onFault(Throwable fault);
    }

    private static final int FAULT_RETRY_MILLIS = 100;

    private final Executor thread;
    private final ScheduledExecutorService timers;
    private final Owner owner;

    /** Each consumer has at most one report and one close waiting here, and a read service counts its reads. */
    private @Nullable List<Runnable> early = new ArrayList<>();

    private boolean shut;
    private boolean closed;
    private boolean faulted;
    private long wakeAtMillis = Time.NEVER;
    private long timerAtMillis = Time.NEVER;
    private @Nullable ScheduledFuture<?> timer;

    public EventLoop(Executor thread, ScheduledExecutorService timers, Owner owner) {
        this.thread = thread;
        this.timers = timers;
        this.owner = owner;
    }

    public static long nowMillis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    /** Lets tasks run, from any thread. */
    public void open() {
        thread.execute(() -> {
            List<Runnable> waiting = requireNonNull(early);
            early = null;
            waiting.forEach(this::run);
        });
    }

    @Override
    public void execute(Runnable task) {
        execute(task, () -> {});
    }

    /** Runs {@code ifShut} in the task's place if it comes too late. */
    public void execute(Runnable task, Runnable ifShut) {
        submit(() -> (shut ? ifShut : task).run(), ifShut);
    }

    /** Returns this loop, for a task that is to run after a pause, such as a retry. */
    public Executor after(int millis) {
        return CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS, this);
    }

    /** Returns the same outcome, on the loop. None comes once that is shut. */
    public <T> CompletableFuture<T> receive(CompletableFuture<T> outcome) {
        return outcome.whenCompleteAsync((value, failure) -> {}, this);
    }

    /** Shuts the loop and runs a last task, even after a fault. Runs {@code ifClosed} instead if one has run before. */
    public void close(Runnable last, Runnable ifClosed) {
        submit(
                () -> {
                    Runnable task = closed ? ifClosed : last;
                    closed = true;
                    shut();
                    task.run();
                },
                ifClosed);
    }

    /** Reports a fault that a future has caught, from any thread. */
    public void fail(Throwable fault) {
        execute(() -> onFault(fault));
    }

    private void submit(Runnable task, Runnable ifRejected) {
        try {
            thread.execute(() -> {
                if (early == null) {
                    run(task);
                } else {
                    early.add(task);
                }
            });
        } catch (RejectedExecutionException brokerIsStopping) {
            ifRejected.run();
        }
    }

    /** Asks for a tick, beside the owner's own deadlines. Only on the loop. */
    public void wakeAt(long millis) {
        wakeAtMillis = Math.min(wakeAtMillis, millis);
    }

    private void shut() {
        shut = true;
        cancelTimer();
    }

    private void run(Runnable task) {
        try {
            task.run();
            if (!shut) {
                owner.afterTask();
                arm(Math.min(wakeAtMillis, owner.nextDeadlineMillis()));
            }
        } catch (RuntimeException | Error fault) {
            onFault(fault);
        }
    }

    private void onFault(Throwable fault) {
        if (!faulted) {
            faulted = true;
            shut();
            tellOwner(fault);
        }
    }

    private void tellOwner(Throwable fault) {
        try {
            owner.onFault(fault);
        } catch (OutOfMemoryError stillShort) {
            timers.schedule(() -> submit(() -> tellOwner(fault), () -> {}), FAULT_RETRY_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    /** A timer that turns out early is left to fire: that is cheaper than moving it on every event. */
    private void arm(long deadlineMillis) {
        if (deadlineMillis < timerAtMillis) {
            cancelTimer();
            long now = nowMillis();
            timerAtMillis = Math.max(deadlineMillis, now);
            timer = timers.schedule(() -> execute(this::fire), timerAtMillis - now, TimeUnit.MILLISECONDS);
        }
    }

    private void fire() {
        cancelTimer();
        wakeAtMillis = Time.NEVER;
        owner.onTick();
    }

    private void cancelTimer() {
        if (timer != null) {
            timer.cancel(false);
            timer = null;
        }
        timerAtMillis = Time.NEVER;
    }
}
