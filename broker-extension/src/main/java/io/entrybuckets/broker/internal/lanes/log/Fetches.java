package io.entrybuckets.broker.internal.lanes.log;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.RetryDelay;
import io.entrybuckets.proto.internal.Time;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads single entries that have left the window: those that a consumer has refused, and those whose delay has run out.
 * One fetch is under way at a time, and what it brings is kept for one round of turns.
 *
 * @param <E> a stored entry
 */
public final class Fetches<E> {
    public static final int MAX_ENTRIES = 32;

    /** Nothing says how large an entry is before it is read, so this goes by the largest of the last fetch. */
    private static final int USUAL_BYTES = 1 << 20;

    private final SingleEntries log;
    private final Consumer<E> release;

    /** Empty for an entry that is gone, or that no consumer is given. */
    private final Map<Offset, Optional<LogEntry<E>>> atHand = new HashMap<>();

    private List<Offset> wanted = List.of();
    private List<Offset> underWay = List.of();
    private int size = 4;
    private final RetryDelay retry = new RetryDelay();
    private long retryAtMillis = Time.NEVER;

    public Fetches(SingleEntries log, Consumer<E> release) {
        this.log = log;
        this.release = release;
    }

    public boolean has(Offset entry) {
        return atHand.containsKey(entry);
    }

    public @Nullable LogEntry<E> get(Offset entry) {
        return requireNonNull(atHand.get(entry)).orElse(null);
    }

    /** The first to ask in a round is served. */
    public void want(List<Offset> entries) {
        if (wanted.isEmpty()) {
            wanted = List.copyOf(entries.subList(0, Math.min(size, entries.size())));
        }
    }

    /** Lets go of what is at hand, and starts the next fetch if it can. */
    public void endRound(long nowMillis) {
        releaseAll();
        retryAtMillis = retryAtMillis <= nowMillis ? Time.NEVER : retryAtMillis;
        if (!wanted.isEmpty() && !isBusy()) {
            underWay = wanted;
            log.fetch(underWay);
        }
        wanted = List.of();
    }

    public void onFetched(List<LogEntry<E>> found) {
        retry.reset();
        underWay.forEach(entry -> atHand.put(entry, Optional.empty()));
        found.forEach(entry -> atHand.put(entry.start(), Optional.of(entry)));
        underWay = List.of();
        int largestBytes = found.stream().mapToInt(LogEntry::bytes).max().orElse(1);
        size = Math.max(1, Math.min(MAX_ENTRIES, USUAL_BYTES / largestBytes));
    }

    public void onFailed(long nowMillis) {
        underWay = List.of();
        retryAtMillis = nowMillis + retry.nextMillis();
    }

    /** Whether a fetch is under way, or waits to be tried again. */
    public boolean isBusy() {
        return !underWay.isEmpty() || retryAtMillis != Time.NEVER;
    }

    public long nextDeadlineMillis() {
        return retryAtMillis;
    }

    private void releaseAll() {
        if (!atHand.isEmpty()) {
            atHand.values().forEach(entry -> entry.map(LogEntry::data).ifPresent(release));
            atHand.clear();
        }
    }
}
