package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.Handler;
import io.entrybuckets.testkit.Payload;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/**
 * When each message first reached a handler, by {@link Payload#nowMicros}.
 *
 * <p>Its monitor guards it. Asking for a delay or an idle time holds up the handlers, so ask when measuring is over.
 */
public final class Timeline {
    private static final int MAX_DELIVERIES = 10_000_000;

    public record Span(long fromMicros, long toMicros) {
        public static Span since(long fromMicros) {
            return new Span(fromMicros, Payload.nowMicros());
        }
    }

    private record Delivery(String consumer, int key, long sentMicros, long handedMicros) {}

    private final List<Delivery> deliveries = new ArrayList<>();
    private final int[] nextSequence;
    private final String[] holders;

    public Timeline(int keys) {
        nextSequence = new int[keys];
        holders = new String[keys];
        Arrays.fill(holders, "");
    }

    public Handler recorder(String consumer) {
        return message -> record(consumer, message, Payload.nowMicros());
    }

    /** The longest that a message of these keys took from send to handler, of those sent in the span. NaN if none. */
    public synchronized double longestDelayMillis(Span span, IntPredicate keys) {
        return deliveries.stream()
                .filter(delivery -> keys.test(delivery.key()))
                // One that was on its way when the span began is held up by the same event.
                .filter(delivery ->
                        delivery.handedMicros() >= span.fromMicros() && delivery.sentMicros() <= span.toMicros())
                .mapToDouble(delivery -> (delivery.handedMicros() - delivery.sentMicros()) / 1e3)
                .max()
                .orElse(Double.NaN);
    }

    /** The longest stretch of the span in which no consumer was handed a new message. */
    public synchronized double longestIdleMillis(Span span) {
        long[] times = handedIn(span).mapToLong(Delivery::handedMicros).sorted().toArray();
        long previous = span.fromMicros();
        long longest = 0;
        for (long time : times) {
            longest = Math.max(longest, time - previous);
            previous = time;
        }
        return Math.max(longest, span.toMicros() - previous) / 1e3;
    }

    /** By key, the consumer that was last handed a new message of it; empty if none was. */
    public synchronized List<String> holders() {
        return List.of(holders);
    }

    synchronized void record(String consumer, Payload message, long handedMicros) {
        if (message.sequence() < nextSequence[message.key()]) {
            return;
        }
        if (deliveries.size() == MAX_DELIVERIES) {
            throw new IllegalStateException("A timeline holds at most " + MAX_DELIVERIES + " deliveries");
        }
        nextSequence[message.key()] = message.sequence() + 1;
        holders[message.key()] = consumer;
        deliveries.add(new Delivery(consumer, message.key(), message.sentMicros(), handedMicros));
    }

    private Stream<Delivery> handedIn(Span span) {
        return deliveries.stream()
                .filter(delivery ->
                        delivery.handedMicros() >= span.fromMicros() && delivery.handedMicros() <= span.toMicros());
    }
}
