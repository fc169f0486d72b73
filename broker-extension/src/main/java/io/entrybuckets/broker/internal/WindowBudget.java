package io.entrybuckets.broker.internal;

import java.util.concurrent.atomic.AtomicInteger;

/** The broker's memory for read windows, shared equally among the subscriptions that use any. */
public final class WindowBudget {
    private final long totalBytes;
    private final long maxShareBytes;

    /** The only state that the threads of different subscriptions share. */
    private final AtomicInteger users = new AtomicInteger();

    public WindowBudget(Settings settings) {
        totalBytes = (long) settings.get(Settings.Key.WINDOW_MEGABYTES) << 20;
        maxShareBytes = (long) settings.get(Settings.Key.SUBSCRIPTION_WINDOW_MEGABYTES) << 20;
    }

    /** One subscription's place in the budget, owned by its thread. */
    public final class Share {
        private boolean counted;

        /** Notes how much the window holds, and returns how much it may. */
        public long limitBytes(long usedBytes) {
            if (counted != (usedBytes > 0)) {
                counted = !counted;
                users.addAndGet(counted ? 1 : -1);
            }
            return Math.min(maxShareBytes, totalBytes / Math.max(1, users.get()));
        }
    }
}
