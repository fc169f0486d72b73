package io.entrybuckets.quorum.internal.flow;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs work one call at a time, without a thread or a lock: whoever signals an idle loop runs it until it is idle
 * again. A signal from within the work only marks it, so nothing recurses.
 */
final class Loop {
    private final AtomicInteger signals = new AtomicInteger();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final BooleanSupplier work;
    private final Consumer<Throwable> onFailure;

    /** Not volatile: a thread can find itself here only between its own two writes. */
    private @Nullable Thread runner;

    private boolean signalledFromWithin;

    /** The work does a bounded amount, and says whether there may be more. */
    Loop(BooleanSupplier work, Consumer<Throwable> onFailure) {
        this.work = work;
        this.onFailure = onFailure;
    }

    /** Runs a task in the loop, before the next round of work. */
    void execute(Runnable task) {
        tasks.add(task);
        signal();
    }

    /** Has the work run at least once more. */
    void signal() {
        if (Thread.currentThread().equals(runner)) {
            signalledFromWithin = true;
        } else if (signals.getAndIncrement() == 0) {
            for (int seen = 1; seen != 0; seen = signals.addAndGet(-seen)) {
                runner = Thread.currentThread();
                runUntilIdle();
                runner = null;
            }
        }
    }

    private void runUntilIdle() {
        boolean more;
        do {
            signalledFromWithin = false;
            try {
                for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
                    task.run();
                }
                more = work.getAsBoolean();
            } catch (RuntimeException | Error failure) {
                onFailure.accept(failure);
                more = true;
            }
        } while (more || signalledFromWithin);
    }
}
