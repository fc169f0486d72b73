package io.entrybuckets.sim;

import io.entrybuckets.proto.internal.Time;

/** One timer for the earliest deadline, as both adapters keep. It notices a deadline that stays in the past. */
final class Alarm {
    private static final int MAX_RINGS_IN_VAIN = 5;

    private final Node node;
    private final Runnable onTick;
    private long atMillis = Time.NEVER;
    private long setting;
    private int ringsInVain;

    Alarm(Node node, Runnable onTick) {
        this.node = node;
        this.onTick = onTick;
    }

    void wakeAt(long millis) {
        if (millis < atMillis) {
            atMillis = Math.max(millis, node.nowMillis());
            long thisSetting = ++setting;
            node.after(atMillis - node.nowMillis(), () -> {
                if (thisSetting == setting) {
                    ring();
                }
            });
        }
    }

    private void ring() {
        atMillis = Time.NEVER;
        onTick.run();
        ringsInVain = atMillis <= node.nowMillis() ? ringsInVain + 1 : 0;
        if (ringsInVain > MAX_RINGS_IN_VAIN) {
            throw new Violation(Violation.Promise.NO_BUSY_LOOP, node + " has a deadline that stays in the past");
        }
    }
}
