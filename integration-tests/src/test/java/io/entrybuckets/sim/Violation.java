package io.entrybuckets.sim;

/** A promise that did not hold. */
@SuppressWarnings("serial")
final class Violation extends AssertionError {
    enum Promise {
        ORDER,
        ONE_MEMBER_AT_A_TIME,
        PARENTS_FIRST,
        NO_LOSS,
        NO_REPEATS,
        EXACTLY_ONCE,
        OWNERSHIP,
        ISOLATION,
        FAIL_CLOSED,
        WRITE_ORDER,
        NO_LEAK,
        NO_BUSY_LOOP,
        LIVENESS,
        QUIET_WHEN_IDLE
    }

    final Promise promise;

    Violation(Promise promise, String what) {
        super(promise + ": " + what);
        this.promise = promise;
    }
}
