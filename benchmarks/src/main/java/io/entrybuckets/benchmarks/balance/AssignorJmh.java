package io.entrybuckets.benchmarks.balance;

import io.entrybuckets.controller.internal.Assignor;
import io.entrybuckets.controller.internal.Target;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** One assignment for 1,000 members over 64 segments of 1,024 buckets. JMH needs it public and open. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
public class AssignorJmh {
    private static final int MEMBERS = 1_000;
    private static final int SEGMENTS = 64;
    private static final int BUCKETS = 1_024;
    private static final int MAX_OWNERS_PER_BUCKET = 8;

    private final Assignor assignor = new Assignor(MAX_OWNERS_PER_BUCKET);
    private final Layout layout = layout();
    private final Set<Long> members = memberIds(MEMBERS);
    private final Target beforeJoin = assignor.assign(layout, Set.of(), memberIds(MEMBERS - 1), Target.EMPTY);

    @Benchmark
    public Target freshGroup() {
        return assignor.assign(layout, Set.of(), members, Target.EMPTY);
    }

    @Benchmark
    public Target join() {
        return assignor.assign(layout, Set.of(), members, beforeJoin);
    }

    /** Random, as real ids are, so that the one who joins is not the last in order. */
    private static Set<Long> memberIds(int count) {
        return new SplittableRandom(1).longs(count).boxed().collect(Collectors.toSet());
    }

    private static Layout layout() {
        List<HashRange> keys = equalRanges(SEGMENTS);
        return Layout.of(
                1,
                IntStream.range(0, SEGMENTS)
                        .mapToObj(id -> new Layout.Segment(id, keys.get(id), false, List.of(), equalRanges(BUCKETS)))
                        .toList());
    }

    private static List<HashRange> equalRanges(int count) {
        int width = HashRange.ALL.width() / count;
        return IntStream.range(0, count)
                .mapToObj(i -> new HashRange(i * width, (i + 1) * width - 1))
                .toList();
    }
}
