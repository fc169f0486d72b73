package io.entrybuckets.testkit;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;

/** Waits for something that sends no event, such as the state of another process. */
public final class Await {
    private static final long MAX_PAUSE_MILLIS = 100;

    private Await() {}

    /** Returns once the condition holds. An exception from the condition ends the wait. */
    public static void until(String what, Duration limit, Callable<Boolean> condition) throws Exception {
        long startNanos = System.nanoTime();
        for (long pauseMillis = 1; !condition.call(); pauseMillis = Math.min(2 * pauseMillis, MAX_PAUSE_MILLIS)) {
            if (System.nanoTime() - startNanos > limit.toNanos()) {
                throw new TimeoutException("Waited " + limit.toMillis() + " ms in vain until " + what);
            }
            Thread.sleep(pauseMillis);
        }
    }
}
