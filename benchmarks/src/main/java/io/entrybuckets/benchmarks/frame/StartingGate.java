package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Standalone;
import java.time.Duration;
import org.apache.pulsar.common.policies.data.DispatchRate;

/**
 * Holds the backlog in the broker while a group forms, then lets it go and times the drain.
 *
 * <p>Timing from the first subscribe would charge a side for its rebalancing, and pausing the consumers would credit
 * it with whatever it prefetches. A dispatch rate limit does neither, and is lifted before the clock starts.
 */
public final class StartingGate {
    private static final String NAMESPACE = "public/default";
    private static final DispatchRate SHUT = DispatchRate.builder()
            .dispatchThrottlingRateInMsg(1)
            .dispatchThrottlingRateInByte(-1)
            .ratePeriodInSecond(3_600)
            .build();

    /** For the last member's ranges to settle, after its subscribe has returned. */
    private static final Duration SETTLING = Duration.ofMillis(800);

    private static final Duration DRAIN_LIMIT = Duration.ofMinutes(2);
    private static final double MAX_HEAD_START = 0.05;

    private final Standalone pulsar;

    private StartingGate(Standalone pulsar) {
        this.pulsar = pulsar;
    }

    public static StartingGate shut(Standalone pulsar) throws Exception {
        pulsar.admin().namespaces().setSubscriptionDispatchRate(NAMESPACE, SHUT);
        return new StartingGate(pulsar);
    }

    /** Times from the first delivery after the gate opens, to the last of the backlog. */
    public Round race(Checker checker) throws Exception {
        System.gc();
        Thread.sleep(SETTLING.toMillis());
        long slippedThrough = checker.firstDeliveries();
        if (slippedThrough > MAX_HEAD_START * checker.published()) {
            throw new IllegalStateException(
                    "%,d messages got past a dispatch rate limit of one an hour".formatted(slippedThrough));
        }
        var opening = pulsar.admin().namespaces().removeSubscriptionDispatchRateAsync(NAMESPACE);
        checker.awaitFirstDeliveries(slippedThrough + 1, DRAIN_LIMIT);
        Reading start = Reading.now(pulsar, checker);
        checker.awaitFirstDeliveries(checker.published(), DRAIN_LIMIT);
        Reading end = Reading.now(pulsar, checker);
        opening.get();
        return end.since(start, checker);
    }
}
