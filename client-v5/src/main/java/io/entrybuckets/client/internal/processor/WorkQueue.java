package io.entrybuckets.client.internal.processor;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The messages that a processor has taken: in arrival order, to find how far it may acknowledge, and by key, to find
 * what may run. It is bounded, and its lock owns it.
 */
public final class WorkQueue<M> {
    /** One message. */
    public static final class Task<M> {
        public final M message;
        final int order;
        private final Object entry;
        private long bytes;
        private @Nullable Task<M> nextOfKey;
        private boolean done;

        /** Counted by whichever worker has the task. */
        int failures;

        /** @param bytes those of the whole {@code entry}, which any one of its messages keeps in memory */
        public Task(M message, int order, Object entry, long bytes, int failures) {
            this.message = message;
            this.order = order;
            this.entry = entry;
            this.bytes = bytes;
            this.failures = failures;
        }
    }

    private static final long MAX_BYTES = 64 << 20;

    /** Acknowledging takes the consumer's lock, so a stream of quick handlers shares one in this time. */
    private static final long ACK_INTERVAL_NANOS = 1_000_000;

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition shrunk = lock.newCondition();
    private final int concurrency;
    private final int maxTasks;
    private final Consumer<M> acknowledge;
    private final LongSupplier nanoClock;

    private final ArrayDeque<Task<M>> inOrder = new ArrayDeque<>();

    /** The newest task of each key that has any. */
    private final Map<Integer, Task<M>> lastOfKey = new HashMap<>();

    /** Tasks that are first of their key, and have no worker yet. */
    private final ArrayDeque<Task<M>> ready = new ArrayDeque<>();

    private long bytes;
    private int workers;
    private @Nullable M unacknowledged;
    private long acknowledgedAtNanos;
    private boolean stopped;

    public WorkQueue(int concurrency, Consumer<M> acknowledge, LongSupplier nanoClock) {
        this.concurrency = concurrency;
        this.maxTasks = Math.max(256, 16 * concurrency);
        this.acknowledge = acknowledge;
        this.nanoClock = nanoClock;
        acknowledgedAtNanos = nanoClock.getAsLong();
    }

    /** Waits until a good part of the queue is free, and returns how many more messages fit: 0 once it is stopped. */
    int awaitRoom() {
        lock.lock();
        try {
            while (!stopped && !hasRoom()) {
                shrunk.awaitUninterruptibly();
            }
            return stopped ? 0 : maxTasks - inOrder.size();
        } finally {
            lock.unlock();
        }
    }

    long freeBytes() {
        lock.lock();
        try {
            return MAX_BYTES - bytes;
        } finally {
            lock.unlock();
        }
    }

    /** Waits until every task is done and acknowledged, and returns whether that came in time. */
    boolean awaitEmpty(Duration limit) throws InterruptedException {
        lock.lock();
        try {
            long remainingNanos = TimeUnit.NANOSECONDS.convert(limit);
            while (!inOrder.isEmpty() && !stopped && remainingNanos > 0) {
                remainingNanos = shrunk.awaitNanos(remainingNanos);
            }
            return inOrder.isEmpty();
        } finally {
            lock.unlock();
        }
    }

    /** Waits, once it is stopped, until every worker has ended. */
    void awaitIdle(Duration limit) throws InterruptedException {
        lock.lock();
        try {
            long remainingNanos = TimeUnit.NANOSECONDS.convert(limit);
            while (workers > 0 && remainingNanos > 0) {
                remainingNanos = shrunk.awaitNanos(remainingNanos);
            }
        } finally {
            lock.unlock();
        }
    }

    /** A worker has ended without finishing its task. */
    void onWorkerFailed() {
        lock.lock();
        try {
            workers--;
            shrunk.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** Starts no more tasks, and ends the waits for room and for emptiness. */
    void stop() {
        lock.lock();
        try {
            stopped = true;
            shrunk.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** Returns the tasks that each need a new worker. */
    public List<Task<M>> add(List<Task<M>> tasks) {
        lock.lock();
        try {
            for (Task<M> task : tasks) {
                Task<M> newest = inOrder.peekLast();
                if (newest != null && newest.entry.equals(task.entry)) {
                    // An entry counts once, until its last message leaves.
                    bytes -= newest.bytes;
                    newest.bytes = 0;
                }
                inOrder.add(task);
                bytes += task.bytes;
                Task<M> before = lastOfKey.put(task.order, task);
                if (before == null) {
                    ready.add(task);
                } else {
                    before.nextOfKey = task;
                }
            }
            List<Task<M>> started = new ArrayList<>();
            while (!stopped && workers < concurrency && !ready.isEmpty()) {
                workers++;
                started.add(ready.remove());
            }
            return started;
        } finally {
            lock.unlock();
        }
    }

    /** Finishes a worker's task, and returns its next one, or null if the worker must end. */
    public @Nullable Task<M> finish(Task<M> task) {
        lock.lock();
        try {
            task.done = true;
            if (task.nextOfKey == null) {
                lastOfKey.remove(task.order);
            } else if (task.nextOfKey.equals(oldestUnfinished())) {
                // Everything waits for it to be acknowledged.
                ready.addFirst(task.nextOfKey);
            } else {
                ready.add(task.nextOfKey);
            }
            acknowledgeFinished();
            Task<M> next = stopped ? null : ready.poll();
            workers -= next == null ? 1 : 0;
            if (stopped) {
                shrunk.signalAll();
            }
            return next;
        } finally {
            lock.unlock();
        }
    }

    private @Nullable Task<M> oldestUnfinished() {
        while (!inOrder.isEmpty() && inOrder.element().done) {
            Task<M> finished = inOrder.remove();
            bytes -= finished.bytes;
            unacknowledged = finished.message;
        }
        return inOrder.peek();
    }

    private void acknowledgeFinished() {
        oldestUnfinished();
        if (unacknowledged == null) {
            return;
        }
        long nowNanos = nanoClock.getAsLong();
        if (ready.isEmpty() || nowNanos - acknowledgedAtNanos >= ACK_INTERVAL_NANOS) {
            acknowledge.accept(unacknowledged);
            unacknowledged = null;
            acknowledgedAtNanos = nowNanos;
        }
        if (hasRoom()) {
            shrunk.signalAll();
        }
    }

    private boolean hasRoom() {
        return inOrder.size() <= maxTasks - maxTasks / 4 && bytes < MAX_BYTES;
    }
}
