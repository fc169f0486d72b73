package io.entrybuckets.client.internal.member.behind;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Time;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which of a consumer's keys that are behind may go next, over all its segments, and how much they may keep in memory.
 *
 * <p>A key that can go on has the better right to that memory. One that has failed may wait for days, and would only
 * be spared a sweep.
 */
public final class Turns<T> {
    final ToLongFunction<T> bytesOf;
    long keptBytes;

    private final long maxBytes;
    private final Set<KeyBehind<T>> ready = new LinkedHashSet<>();

    /** Those of the ready ones whose first message has failed before are here instead. */
    private final Set<KeyBehind<T>> retries = new LinkedHashSet<>();

    private final NavigableSet<KeyBehind<T>> waiting =
            new TreeSet<>(Comparator.<KeyBehind<T>>comparingLong(key -> key.dueAtMillis)
                    .thenComparingInt(key -> key.key)
                    .thenComparingLong(key -> key.table.number));

    private final Set<KeyBehind<T>> failing = new LinkedHashSet<>();
    private final Set<KeyBehind<T>> goingOn = new LinkedHashSet<>();
    private final Set<KeyBehind<T>> out = new LinkedHashSet<>();
    private boolean oneAtATime;
    long tables;

    public Turns(long maxBytes, ToLongFunction<T> bytesOf) {
        this.maxBytes = maxBytes;
        this.bytesOf = bytesOf;
    }

    /** From now on a key has no turn while the application has one of its messages. */
    public void handOneAtATime() {
        oneAtATime = true;
    }

    public boolean handsOneAtATime() {
        return oneAtATime;
    }

    /** Returns the next message of the key that has waited longest, among those that have failed or those that have not. */
    public @Nullable Turn<T> take(boolean retry, long nowMillis) {
        onTime(nowMillis);
        Set<KeyBehind<T>> line = retry ? retries : ready;
        while (!line.isEmpty()) {
            KeyBehind<T> key = line.iterator().next();
            line.remove(key);
            if (key.table.admits(key, nowMillis)) {
                return key.take();
            }
        }
        return null;
    }

    public void onTime(long nowMillis) {
        while (nextDueMillis() <= nowMillis) {
            KeyBehind<T> key = requireNonNull(waiting.pollFirst());
            key.table.update(key);
        }
    }

    public long nextDueMillis() {
        return waiting.isEmpty() ? Time.NEVER : waiting.first().dueAtMillis;
    }

    /** Returns how many keys have a message at hand and due. */
    public int readyKeys() {
        return ready.size() + retries.size();
    }

    /** Returns when the retry that is next in line fell due, or {@link Time#NEVER}. */
    public long firstRetryMillis() {
        return retries.isEmpty() ? Time.NEVER : retries.iterator().next().dueAtMillis;
    }

    public int keysBehind() {
        return failing.size() + goingOn.size();
    }

    public IntStream failingKeys() {
        return failing.stream().mapToInt(KeyBehind::key);
    }

    /** Whether the application has an unacknowledged message of one of these keys. */
    public boolean hasAnyOut() {
        return !out.isEmpty();
    }

    // ---- From the keys

    void place(KeyBehind<T> key, boolean admitted) {
        boolean hasFailed = key.failedAt != null;
        boolean startable = admitted && !key.kept.isEmpty() && canGoOn(key);
        KeysBehind.put(ready, key, startable && !hasFailed);
        KeysBehind.put(retries, key, startable && hasFailed);
        KeysBehind.put(failing, key, hasFailed);
        KeysBehind.put(goingOn, key, !hasFailed && key.next != null);
        KeysBehind.put(out, key, !key.handed.isEmpty());
    }

    /** Whether its next message would be handed over now, if that were at hand. */
    private boolean canGoOn(KeyBehind<T> key) {
        return (key.handed.isEmpty() || !oneAtATime) && (key.failedAt == null || !waiting.contains(key));
    }

    void startWait(KeyBehind<T> key, long untilMillis) {
        waiting.remove(key);
        key.dueAtMillis = untilMillis;
        waiting.add(key);
    }

    void endWait(KeyBehind<T> key) {
        waiting.remove(key);
    }

    boolean hasRoomFor(KeyBehind<T> key) {
        return allows(key, key.keptBytes, keptBytes);
    }

    /** Whether a sweep is worth its while for this key. */
    boolean isHungry(KeyBehind<T> key) {
        return key.hasMissed()
                && ((key.kept.isEmpty() && canGoOn(key))
                        || (key.failedAt == null && allows(key, 2 * key.keptBytes, keptBytes)));
    }

    /** Lets go of the messages that a key would have had no room for. */
    void fit(KeyBehind<T> key) {
        for (Turn<T> last;
                (last = key.kept.peekLast()) != null
                        && !allows(key, key.keptBytes - last.bytes, keptBytes - last.bytes); ) {
            key.dropLast();
        }
    }

    /** Takes from keys that have more than their share now and, if that is not enough, from those that cannot go on. */
    void makeRoom() {
        if (keptBytes >= maxBytes * 7 / 8) {
            for (KeyBehind<T> key : Stream.concat(failing.stream(), goingOn.stream())
                    .filter(key -> !key.kept.isEmpty())
                    .toList()) {
                fit(key);
                while (!key.kept.isEmpty() && isFull() && (!canGoOn(key) || key.table.isBenched(key))) {
                    key.dropLast();
                }
                key.table.update(key);
            }
        }
    }

    boolean isFull() {
        return keptBytes >= maxBytes;
    }

    private boolean allows(KeyBehind<T> key, long itsBytes, long allBytes) {
        if (itsBytes == 0 && canGoOn(key)) {
            return allBytes < maxBytes;
        } else if (key.failedAt != null) {
            return allBytes < (itsBytes == 0 ? maxBytes * 3 / 4 : maxBytes / 2);
        }
        return allBytes < maxBytes * 3 / 4 && itsBytes < maxBytes / 2 / Math.max(1, goingOn.size());
    }
}
