package io.entrybuckets.client.internal.processor;

import io.entrybuckets.proto.internal.Time;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Tells failures that are the messages' fault from those of something that all handlers need.
 *
 * <p>It counts distinct keys from the first failure on, and starts again whenever a fifth of them have succeeded. A message
 * that has been charged with an attempt is no further evidence: poison goes on failing long after all else is handled.
 */
final class Outage {
    static final int MIN_KEYS = 10;

    /** During an outage, one failed message is tried again in this time, which finds the end of it. */
    static final int PROBE_MILLIS = 250;

    /** The others wait for as long as it has lasted, and at least this long. */
    private static final int MIN_HOLD_MILLIS = 5_000;

    private static final int FAILING_PER_SUCCEEDED = 4;
    private static final int MAX_KEYS = 100_000;

    private final long maxHoldMillis;
    private final Set<Integer> failing = new HashSet<>();
    private final Set<Integer> succeeded = new HashSet<>();
    private long sinceMillis = Time.NEVER;
    private long probeAtMillis = Time.LONG_AGO;

    /** Each key that recovers lets two more try at once, so a recovery spreads in a few rounds. */
    private int extraProbes;

    Outage(long maxHoldMillis) {
        this.maxHoldMillis = maxHoldMillis;
    }

    /** Returns when it was recognised, or {@link Time#NEVER} if there is none. */
    long sinceMillis() {
        return sinceMillis;
    }

    boolean isOn() {
        return sinceMillis != Time.NEVER;
    }

    void onFailure(int key, long nowMillis) {
        if (failing.size() < MAX_KEYS) {
            failing.add(key);
        }
        succeeded.remove(key);
        if (!isOn() && failing.size() >= MIN_KEYS) {
            sinceMillis = nowMillis;
            probeAtMillis = nowMillis + PROBE_MILLIS;
        }
    }

    void onSuccess(int key) {
        if (!failing.isEmpty()) {
            extraProbes += failing.remove(key) ? 2 : 0;
            succeeded.add(key);
            endIfOver();
        }
    }

    /** Forgets the keys that have gone to other consumers, since they will never be seen to recover. */
    void keepOnly(IntStream stillFailing) {
        if (!failing.isEmpty()) {
            failing.retainAll(stillFailing.boxed().collect(Collectors.toSet()));
            endIfOver();
        }
    }

    private void endIfOver() {
        if (succeeded.size() * FAILING_PER_SUCCEEDED >= failing.size()) {
            failing.clear();
            succeeded.clear();
            extraProbes = 0;
            sinceMillis = Time.NEVER;
        }
    }

    /** Returns when a retry that fell due at some time may go. */
    long retryAtMillis(long dueAtMillis) {
        if (!isProbing() || dueAtMillis == Time.NEVER) {
            return Time.LONG_AGO;
        }
        return Math.min(
                probeAtMillis,
                dueAtMillis + Math.min(maxHoldMillis, Math.max(MIN_HOLD_MILLIS, dueAtMillis - sinceMillis)));
    }

    /** Whether nothing suggests that the next retry will succeed. */
    boolean isProbing() {
        return isOn() && extraProbes == 0;
    }

    void onRetry(long nowMillis) {
        extraProbes = Math.max(0, extraProbes - 1);
        probeAtMillis = nowMillis + PROBE_MILLIS;
    }
}
