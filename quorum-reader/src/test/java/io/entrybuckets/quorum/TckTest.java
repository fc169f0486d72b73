package io.entrybuckets.quorum;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.reactivestreams.tck.TestEnvironment;
import org.reactivestreams.tck.flow.FlowPublisherVerification;
import org.reactivestreams.tck.flow.FlowSubscriberBlackboxVerification;
import org.reactivestreams.tck.flow.IdentityFlowProcessorVerification;
import org.testng.ITestResult;
import org.testng.TestListenerAdapter;
import org.testng.TestNG;

/** The Reactive Streams TCK for Flow, which is written for TestNG. */
public class TckTest {
    private static final ExecutorService THREADS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "tck");
        thread.setDaemon(true);
        return thread;
    });

    @Test
    void passesAsAPublisherOfAgreedElements() {
        verify(AsPublisher.class);
    }

    @Test
    void passesAsASubscriberToConfigurations() {
        verify(AsSubscriber.class);
    }

    @Test
    void passesAsAProcessor() {
        verify(
                AsProcessor.class,
                // These two need a second subscriber.
                "required_mustRequestFromUpstreamForElementsThatHaveBeenRequestedLongAgo",
                "required_spec104_mustCallOnErrorOnAllItsSubscribersIfItEncountersANonRecoverableError");
    }

    private static void verify(Class<?> verification, String... skipped) {
        TestListenerAdapter results = new TestListenerAdapter();
        TestNG testNg = new TestNG(false);
        testNg.setTestClasses(new Class<?>[] {verification});
        testNg.addListener(results);
        testNg.setVerbose(0);
        testNg.run();

        assertThat(results.getFailedTests().stream().map(result -> result.getName() + ": " + result.getThrowable()))
                .isEmpty();
        assertThat(results.getSkippedTests().stream()
                        .map(ITestResult::getName)
                        .filter(name -> name.startsWith("required")))
                .containsExactlyInAnyOrder(skipped);
        assertThat(results.getPassedTests()).hasSizeGreaterThan(10);
    }

    /** A signal that is due may take a second; one that is not is awaited for 20 ms. */
    private static TestEnvironment environment() {
        return new TestEnvironment(1_000, 20, 20);
    }

    private static OrderedBucketMerge<Integer, Long> mergeOfSilentSources() {
        return OrderedBucketMerge.<Integer, Long>builder(
                        (name, settings, after) -> {
                            Script<Long> silent = new Script<>();
                            return new OrderedBucketMerge.Source<>(silent, silent::complete, completedFuture(null));
                        },
                        offset -> offset,
                        offset -> offset)
                .stallAfter(Duration.ofDays(1))
                .build();
    }

    private static Flow.Publisher<MergeEvent<Long>> failedMerge() {
        OrderedBucketMerge<Integer, Long> merge = mergeOfSilentSources();
        Script<Quorum<Integer>> configurations = new Script<>();
        configurations.subscribe(merge);
        configurations.fail(new IOException("no configuration"));
        return merge;
    }

    /** One configuration and then agreed elements, from three sources that answer within {@code request}. */
    public static class AsPublisher extends FlowPublisherVerification<MergeEvent<Long>> {
        public AsPublisher() {
            super(environment(), 50);
        }

        @Override
        public Flow.Publisher<MergeEvent<Long>> createFlowPublisher(long events) {
            Script<Quorum<Integer>> configurations = new Script<>();
            OrderedBucketMerge<Integer, Long> merge = OrderedBucketMerge.<Integer, Long>builder(
                            (name, settings, after) -> counting(events - 1), offset -> offset, offset -> {
                                // The merge ends only with its configurations, so end them with the last element.
                                if (offset == events - 2 && !configurations.ended) {
                                    configurations.complete();
                                }
                                return offset;
                            })
                    .build();
            configurations.subscribe(merge);
            if (events > 0) {
                configurations.send(Rig.quorum(2, "a", "b", "c"));
            }
            if (events <= 1) {
                configurations.complete();
            }
            return merge;
        }

        @Override
        public Flow.Publisher<MergeEvent<Long>> createFailedFlowPublisher() {
            return failedMerge();
        }

        private static OrderedBucketMerge.Source<Long> counting(long count) {
            AtomicLong limit = new AtomicLong(count);
            Flow.Publisher<Long> elements = subscriber -> subscriber.onSubscribe(new Flow.Subscription() {
                private long next;

                @Override
                public void request(long demand) {
                    for (long left = demand; left > 0 && next < limit.get(); left--) {
                        subscriber.onNext(next++);
                    }
                }

                @Override
                public void cancel() {}
            });
            return new OrderedBucketMerge.Source<>(elements, () -> limit.set(0), completedFuture(null));
        }
    }

    public static class AsSubscriber extends FlowSubscriberBlackboxVerification<Quorum<Integer>> {
        public AsSubscriber() {
            super(environment());
        }

        @Override
        public Flow.Subscriber<Quorum<Integer>> createFlowSubscriber() {
            return mergeOfSilentSources();
        }

        @Override
        public Quorum<Integer> createElement(int number) {
            return Rig.quorum(1, "source" + number);
        }
    }

    /** Each configuration makes one event, so the merge is an identity between two changes of type. */
    public static class AsProcessor extends IdentityFlowProcessorVerification<Integer> {
        public AsProcessor() {
            super(environment(), 50);
        }

        @Override
        protected Flow.Processor<Integer, Integer> createIdentityFlowProcessor(int bufferSize) {
            OrderedBucketMerge<Integer, Long> merge = mergeOfSilentSources();
            return new Mapped<>(
                    merge,
                    number -> Rig.quorum(1, number.toString()),
                    subscriber -> merge.subscribe(numbers(subscriber)));
        }

        @Override
        protected Flow.Publisher<Integer> createFailedFlowPublisher() {
            return subscriber -> failedMerge().subscribe(numbers(subscriber));
        }

        @Override
        public Integer createElement(int number) {
            return number;
        }

        @Override
        public ExecutorService publisherExecutorService() {
            return THREADS;
        }

        @Override
        public long maxSupportedSubscribers() {
            return 1;
        }

        private static Flow.Subscriber<MergeEvent<Long>> numbers(Flow.Subscriber<? super Integer> subscriber) {
            return subscriber == null
                    ? null
                    : new Mapped<MergeEvent<Long>, Integer, Void>(
                            subscriber,
                            event -> Integer.valueOf(((MergeEvent.Configured<Long>) event)
                                    .sources()
                                    .iterator()
                                    .next()),
                            none -> {});
        }
    }

    /** Passes every signal on as it is, a null too, but for the element's type. */
    private record Mapped<A, B, R>(
            Flow.Subscriber<? super B> target, Function<A, B> mapping, Consumer<Flow.Subscriber<? super R>> output)
            implements Flow.Processor<A, R> {
        @Override
        public void subscribe(Flow.Subscriber<? super R> subscriber) {
            output.accept(subscriber);
        }

        @Override
        public void onSubscribe(Flow.Subscription subscription) {
            target.onSubscribe(subscription);
        }

        @Override
        public void onNext(A element) {
            target.onNext(element == null ? null : mapping.apply(element));
        }

        @Override
        public void onError(Throwable failure) {
            target.onError(failure);
        }

        @Override
        public void onComplete() {
            target.onComplete();
        }
    }
}
