package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.Handler;
import io.entrybuckets.testkit.Payload;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** A handler that sleeps, and measures how long it really did: a sleep overshoots. Thread-safe. */
public final class Sleeper implements Handler {
    private final long nanos;
    private final LongAdder sleptNanos = new LongAdder();
    private final LongAdder sleeps = new LongAdder();

    public Sleeper(Duration time) {
        nanos = time.toNanos();
    }

    @Override
    public void handle(Payload message) {
        sleep();
    }

    public void sleep() {
        long startNanos = System.nanoTime();
        long slept = 0;
        while (slept < nanos) {
            LockSupport.parkNanos(nanos - slept);
            slept = System.nanoTime() - startNanos;
        }
        sleptNanos.add(slept);
        sleeps.increment();
    }

    public double seconds() {
        return sleptNanos.sum() / 1e9;
    }

    /** The messages per second of one member that did nothing but this. */
    public double capacity() {
        return sleeps.sum() * 1e9 / sleptNanos.sum();
    }
}
