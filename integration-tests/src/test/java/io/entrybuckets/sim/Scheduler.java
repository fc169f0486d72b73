package io.entrybuckets.sim;

import java.util.PriorityQueue;
import java.util.Queue;

/** True time, and what happens next in it. Steps that are due together run in the order they were asked for. */
final class Scheduler {
    private static final int MAX_STEPS = 500_000;

    private record Step(long atMillis, long number, Runnable task) implements Comparable<Step> {
        @Override
        public int compareTo(Step other) {
            return atMillis != other.atMillis
                    ? Long.compare(atMillis, other.atMillis)
                    : Long.compare(number, other.number);
        }
    }

    private final Queue<Step> steps = new PriorityQueue<>();
    private long nowMillis;
    private long asked;

    long nowMillis() {
        return nowMillis;
    }

    long steps() {
        return asked - steps.size();
    }

    void after(long delayMillis, Runnable task) {
        if (asked == MAX_STEPS) {
            throw new Violation(Violation.Promise.NO_BUSY_LOOP, "the schedule has taken " + MAX_STEPS + " steps");
        }
        steps.add(new Step(nowMillis + Math.max(0, delayMillis), asked++, task));
    }

    void runFor(long millis) {
        long endMillis = nowMillis + millis;
        while (!steps.isEmpty() && steps.peek().atMillis <= endMillis) {
            Step step = steps.remove();
            nowMillis = step.atMillis;
            step.task.run();
        }
        nowMillis = endMillis;
    }
}
