package io.entrybuckets.client.internal.member;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.Load;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Watches the application take messages: how many, from where, and whether it ever has to wait. */
final class LoadMeter {
    private static final int SAMPLES = 256;

    /** A slice holds about one in so many of the messages, which is the finest move that the coordinator can make. */
    private static final int SLICES = 32;

    /** Less work than this says too little about the application's speed. */
    private static final int MIN_BUSY_MILLIS = 20;

    /** The newest samples, each a segment id above a hash. They outlive a period, for an application that is slow. */
    private final long[] samples = new long[SAMPLES];

    private long sampled;
    private long stride = 1;
    private long untilSample = 1;
    private int sampledAtThisStride;

    private long periodStartMillis = Time.LONG_AGO;
    private long handed;
    private long idleMillis;
    private boolean waiting;

    /** When the application began to wait or, if it is not waiting, when it last stopped. */
    private long changedAtMillis;

    private float capacity;
    private long stuckSinceMillis = Time.NEVER;

    /** The application has asked, and there was nothing to hand over. */
    void onWaiting(long nowMillis) {
        stuckSinceMillis = Time.NEVER;
        if (!waiting) {
            waiting = true;
            changedAtMillis = nowMillis;
        }
    }

    /** Returns whether the caller should {@link #sample} this message. */
    boolean onHanded(long nowMillis) {
        stuckSinceMillis = Time.NEVER;
        if (waiting || sampled == 0) {
            idleMillis += waitedMillis(nowMillis);
            waiting = false;
            changedAtMillis = nowMillis;
        }
        handed++;
        return --untilSample == 0;
    }

    void sample(long segmentId, int hash) {
        samples[(int) (sampled++ % SAMPLES)] = segmentId << 16 | hash;
        if (++sampledAtThisStride == SAMPLES) {
            sampledAtThisStride = 0;
            stride = 2 * stride + 1;
        }
        untilSample = stride;
    }

    /** Returns for how long messages have waited without the application asking for one. */
    long stuckMillis(boolean messagesWait, long nowMillis) {
        if (messagesWait) {
            stuckSinceMillis = Math.min(stuckSinceMillis, nowMillis);
        }
        return stuckSinceMillis == Time.NEVER ? 0 : nowMillis - stuckSinceMillis;
    }

    void startPeriod(long nowMillis) {
        stride = handed / SAMPLES | 1;
        untilSample = Math.min(untilSample, stride);
        sampledAtThisStride = 0;
        periodStartMillis = nowMillis;
        handed = 0;
        idleMillis = 0;
    }

    /**
     * Returns the load since the period began, or null if that was less than {@code minMillis} ago.
     *
     * @param queuedMillis how long the next message has waited
     */
    @Nullable
    Load measure(Layout layout, Assignment assignment, long queuedMillis, long minMillis, long nowMillis) {
        if (nowMillis - periodStartMillis < Math.max(1, minMillis)) {
            return null;
        }
        long periodMillis = nowMillis - periodStartMillis;
        long busyMillis = Math.max(0, periodMillis - idleMillis - waitedMillis(nowMillis));
        if (handed > 0 && busyMillis >= MIN_BUSY_MILLIS) {
            capacity = 1000f * handed / busyMillis;
        }
        long[] ours = Arrays.stream(samples, 0, (int) Math.min(sampled, SAMPLES))
                .filter(sample -> layout.segments().containsKey(segmentOf(sample))
                        && assignment.rangesOf(segmentOf(sample)).contains(hashOf(sample)))
                .sorted()
                .toArray();
        return new Load(
                capacity,
                (float) busyMillis / periodMillis,
                waiting || handed == 0 ? 0 : Math.min(queuedMillis, nowMillis - changedAtMillis),
                handed == 0 ? List.of() : slices(layout, ours, 1000f * handed / periodMillis));
    }

    private long waitedMillis(long nowMillis) {
        return waiting ? Math.max(0, nowMillis - Math.max(changedAtMillis, periodStartMillis)) : 0;
    }

    /** Cuts the ring into slices of about equal load, at a bucket's edge where there is one near. */
    private static List<Load.Slice> slices(Layout layout, long[] sorted, float messagesPerSecond) {
        int quota = Math.max(2, sorted.length / SLICES);
        List<Load.Slice> slices = new ArrayList<>();
        int start = 0;
        int count = 0;
        for (int i = 0; i < sorted.length; ) {
            long sample = sorted[i];
            int repeats = repeatsAt(sorted, i);
            count += repeats;
            i += repeats;
            int end = HashRange.MAX_HASH;
            if (i < sorted.length && segmentOf(sorted[i]) == segmentOf(sample)) {
                Layout.Segment segment = requireNonNull(layout.segments().get(segmentOf(sample)));
                int next = hashOf(sorted[i]);
                int edge = segment.bucketAt(next).start();
                boolean atEdge = edge > hashOf(sample);
                boolean nextIsHot = repeatsAt(sorted, i) >= quota;
                if (count < quota && !nextIsHot && !(atEdge && segment.buckets().size() <= SLICES)) {
                    continue;
                }
                end = atEdge ? edge - 1 : repeats >= quota && !nextIsHot ? hashOf(sample) : next - 1;
            }
            slices.add(new Load.Slice(
                    segmentOf(sample), new HashRange(start, end), messagesPerSecond * count / sorted.length));
            start = end == HashRange.MAX_HASH ? 0 : end + 1;
            count = 0;
        }
        return slices;
    }

    private static int repeatsAt(long[] sorted, int index) {
        int end = index;
        while (end < sorted.length && sorted[end] == sorted[index]) {
            end++;
        }
        return end - index;
    }

    private static long segmentOf(long sample) {
        return sample >>> 16;
    }

    private static int hashOf(long sample) {
        return (int) (sample & HashRange.MAX_HASH);
    }
}
