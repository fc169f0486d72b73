package io.entrybuckets.benchmarks.quorum;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.typesafe.config.ConfigFactory;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.quorum.MergeEvent;
import io.entrybuckets.quorum.OrderedBucketMerge;
import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.testkit.Flavor;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;

/** Three lists in memory, of which two must agree: our merge, and Pekko's {@code mergeSorted} with a grouping stage. */
final class MergeAlone {
    private static final int THRESHOLD = 2;
    private static final double SPEED_UP = 2;

    private record Row(long offset, Long content) {}

    private MergeAlone() {}

    static void measure(Run run) throws Exception {
        int count = run.scaled(1_000_000, 100_000);
        Map<String, List<Row>> inputs = Map.of("a", rows(count), "b", rows(count), "c", rows(count));
        long expectedSum = rows(count).stream().mapToLong(Row::content).sum();
        int warmUps = run.scaled(3, 0);
        ActorSystem system = ActorSystem.create("peer", ConfigFactory.parseString("pekko.loglevel = WARNING"));
        try {
            List<Pair<Double>> rounds = run.alternating(warmUps + run.scaled(7, 1), flavor -> {
                long startNanos = System.nanoTime();
                long sum = flavor == Flavor.OURS ? ours(inputs, count) : pekko(inputs, system);
                double rate = count * 1e9 / (System.nanoTime() - startNanos);
                if (sum != expectedSum) {
                    throw new IllegalStateException(flavor + " emitted the wrong elements");
                }
                return rate;
            });
            Pair<Double> rate = Pair.median(rounds.subList(warmUps, rounds.size()), Double::doubleValue);
            run.scorecard().section("The merge alone, beside Pekko Streams");
            run.scorecard().figure("agreed elements per second", rate, Target.atLeastTimesStock(SPEED_UP, rate));
        } finally {
            system.terminate();
        }
    }

    private static List<Row> rows(int count) {
        return LongStream.range(0, count)
                .mapToObj(offset -> new Row(offset, 1_000 + 31 * offset))
                .toList();
    }

    private static long ours(Map<String, List<Row>> inputs, int count) throws Exception {
        OrderedBucketMerge<String, Row> merge = OrderedBucketMerge.<String, Row>builder(
                        (name, settings, after) -> new OrderedBucketMerge.Source<>(
                                endless(requireNonNull(inputs.get(name))), () -> {}, completedFuture(true)),
                        Row::offset,
                        Row::content)
                .build();
        Summer summer = new Summer(count);
        merge.subscribe(summer);
        endless(List.of(new Quorum<>(Map.of("a", "", "b", "", "c", ""), THRESHOLD)))
                .subscribe(merge);
        return summer.result.get(1, TimeUnit.MINUTES);
    }

    /** One fused graph, which is Pekko's fastest form. It only counts equal neighbours, and knows no source's name. */
    private static long pekko(Map<String, List<Row>> inputs, ActorSystem system) throws Exception {
        Comparator<Row> byOffset = Comparator.comparingLong(Row::offset);
        return inputs.values().stream()
                .map(rows -> Source.fromIterator(rows::iterator))
                .reduce((left, right) -> left.mergeSorted(right, byOffset))
                .orElseThrow()
                .statefulMapConcat(() -> new Grouping()::add)
                .runWith(Sink.fold(0L, (sum, row) -> sum + row.content()), system)
                .toCompletableFuture()
                .get(1, TimeUnit.MINUTES);
    }

    /** Gives a list's elements as they are asked for, and then stays open. */
    private static <T> Flow.Publisher<T> endless(List<T> list) {
        return subscriber -> subscriber.onSubscribe(new Flow.Subscription() {
            private final Iterator<T> rest = list.iterator();

            @Override
            public void request(long count) {
                for (long left = count; left > 0 && rest.hasNext(); left--) {
                    subscriber.onNext(rest.next());
                }
            }

            @Override
            public void cancel() {}
        });
    }

    private static final class Grouping {
        private final List<Row> group = new ArrayList<>();

        List<Row> add(Row row) {
            if (!group.isEmpty() && group.get(0).offset() != row.offset()) {
                group.clear();
            }
            group.add(row);
            int equal = 0;
            for (Row other : group) {
                equal += other.content().equals(row.content()) ? 1 : 0;
            }
            return equal == THRESHOLD ? List.of(row) : List.of();
        }
    }

    private static final class Summer implements Flow.Subscriber<MergeEvent<Row>> {
        final CompletableFuture<Long> result = new CompletableFuture<>();
        private long left;
        private long sum;

        Summer(long count) {
            left = count;
        }

        @Override
        public void onSubscribe(Flow.Subscription subscription) {
            result.whenComplete((any, failure) -> subscription.cancel());
            subscription.request(Long.MAX_VALUE);
        }

        @Override
        public void onNext(MergeEvent<Row> event) {
            if (event instanceof MergeEvent.Agreed<Row> agreed) {
                sum += agreed.element().content();
                if (--left == 0) {
                    result.complete(sum);
                }
            }
        }

        @Override
        public void onError(Throwable failure) {
            result.completeExceptionally(failure);
        }

        @Override
        public void onComplete() {
            result.complete(sum);
        }
    }
}
